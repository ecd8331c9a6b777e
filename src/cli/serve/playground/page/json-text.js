// Changing, adding and removing one value in a JSON text. Every other character stays as it is, which parsing and writing it again cannot
// promise. The text must be valid JSON.

const BLANKS = /\s*/y;
const SCALAR = /[^\s,\]}]+/y;
const MARK = /["[\]{}]/g;

function after(pattern, text, at) {
  pattern.lastIndex = at;
  pattern.test(text);
  return pattern.lastIndex;
}

function endOfString(text, start) {
  for (let at = text.indexOf('"', start + 1); ; at = text.indexOf('"', at + 1)) {
    let slashes = 0;
    while (text[at - 1 - slashes] === "\\") slashes++;
    if (slashes % 2 === 0) return at + 1;
  }
}

function endOfValue(text, start) {
  if (!'"[{'.includes(text[start])) return after(SCALAR, text, start);
  let [at, depth] = [start, 0];
  do {
    at = after(MARK, text, at);
    const mark = text[at - 1];
    if (mark === '"') at = endOfString(text, at - 1);
    else depth += "[{".includes(mark) ? 1 : -1;
  } while (depth > 0);
  return at;
}

/** Each member of the object or list at `start`: its name, where it starts with that, and where its value starts and ends. */
function* members(text, start) {
  let at = after(BLANKS, text, start + 1);
  for (let index = 0; !"]}".includes(text[at]); index++) {
    const from = at;
    let name = index;
    if (text[start] === "{") {
      const end = endOfString(text, at);
      name = JSON.parse(text.slice(at, end));
      at = after(BLANKS, text, after(BLANKS, text, end) + 1);
    }
    const end = endOfValue(text, at);
    yield { name, from, at, end };
    at = after(BLANKS, text, end);
    if (text[at] === ",") at = after(BLANKS, text, at + 1);
  }
}

/** Where the member `step` of the object or list at `start` is. Of two members with one name, the last counts. */
function child(text, start, step) {
  let found = null;
  for (const { name, at, end } of members(text, start)) {
    if (name === step) found = [at, end];
    if (found && text[start] === "[") break;
  }
  return found;
}

/** The span of as much of `path` as there is, and the steps that are left. */
function follow(text, path) {
  let span = [after(BLANKS, text, 0), text.trimEnd().length];
  for (const [taken, step] of path.entries()) {
    const inner = "[{".includes(text[span[0]]) && child(text, span[0], step);
    if (!inner) return [span, path.slice(taken)];
    span = inner;
  }
  return [span, []];
}

/** The text with `value` at `path`. Members that are missing on the way are added. */
export function withValue(text, path, value) {
  const [[start, end], missing] = follow(text, path);
  const written = JSON.stringify(missing.reduceRight((inner, name) => ({ [name]: inner }), value));
  const hasMembers = text[start] === "{" && text[after(BLANKS, text, start + 1)] !== "}";
  if (!missing.length || !hasMembers) return text.slice(0, start) + written + text.slice(end);
  const last = text.slice(0, end - 1).trimEnd().length;
  return `${text.slice(0, last)},${text.slice(start + 1, after(BLANKS, text, start + 1))}${written.slice(1, -1)}${text.slice(last)}`;
}

/** The text with two items of the list at `path` in each other's place. */
export function withSwapped(text, path, places) {
  const [first, second] = [Math.min(...places), Math.max(...places)].map((place) => follow(text, [...path, place])[0]);
  return text.slice(0, first[0]) + text.slice(...second) + text.slice(first[1], second[0]) + text.slice(...first) + text.slice(second[1]);
}

/** The text of the value at `path`, which must be there. */
export const textAt = (text, path) => text.slice(...follow(text, path)[0]);

/** The text with the JSON text `added` in the list or the object at `path`: at the index `step`, or last, under that name. */
export function withAdded(text, path, step, added) {
  const [[start]] = follow(text, path);
  const all = [...members(text, start)];
  const written = text[start] === "{" ? `${JSON.stringify(step)}: ${added}` : added;
  const blanks = text.slice(start + 1, all[0]?.from ?? start + 1);
  const next = text[start] === "[" && all[step];
  if (next) return `${text.slice(0, next.from)}${written},${blanks}${text.slice(next.from)}`;
  const end = all.at(-1)?.end ?? start + 1;
  return `${text.slice(0, end)}${all.length ? "," : ""}${blanks}${written}${text.slice(end)}`;
}

/** The text without the member at `path`. */
export function without(text, path) {
  const [[start, end]] = follow(text, path.slice(0, -1));
  const all = [...members(text, start)];
  const at = all.findLastIndex(({ name }) => name === path.at(-1));
  if (at < 0) return text;
  if (all.length === 1) return text.slice(0, start + 1) + text.slice(end - 1);
  const [from, to] = at > 0 ? [all[at - 1].end, all[at].end] : [all[0].from, all[1].from];
  const rest = text.slice(0, from) + text.slice(to);
  // An earlier member of the same name would come to count.
  return text[start] === "{" ? without(rest, path) : rest;
}

/** The text of each item of a list. */
export const itemsIn = (text) => [...members(text, after(BLANKS, text, 0))].map(({ at, end }) => text.slice(at, end));
