// What a change did to the prompt.

import { keyOf } from "./items.js";

const CONTEXT = 40;
const LONGEST = 160;

/** Gives each part of each message a `key` that lasts from one prompt to the next, and returns them all by that. */
export function keyedParts(messages) {
  const [parts, counts] = [new Map(), new Map()];
  for (const message of messages) {
    for (const part of message.parts) {
      const first = keyOf(part.sources.find((source) => source.kind !== "lore") ?? { kind: "lore", id: "" });
      counts.set(first, (counts.get(first) ?? 0) + 1);
      parts.set(`${first}:${counts.get(first)}`, Object.assign(part, { key: `${first}:${counts.get(first)}`, role: message.role }));
    }
  }
  return parts;
}

const clipped = (text, most = LONGEST) => (text.length > most ? `${text.slice(0, most)}…` : text);
const isSecondHalf = (unit) => unit >= "\udc00" && unit <= "\udfff";

/** What differs between two texts, with a little of what stands around it. */
function difference(before, after) {
  let [start, end] = [0, 0];
  const shared = Math.min(before.length, after.length);
  while (start < shared && before[start] === after[start]) start++;
  while (start + end < shared && before.at(-1 - end) === after.at(-1 - end)) end++;
  // An emoji is two units, which must stay together.
  if (isSecondHalf(after[start])) start--;
  if (isSecondHalf(after[after.length - end])) end--;
  const [removed, added] = [before, after].map((text) => clipped(text.slice(start, text.length - end)));
  const lead = start > CONTEXT ? `…${after.slice(start - CONTEXT, start)}` : after.slice(0, start);
  return { lead, removed, added, tail: clipped(after.slice(after.length - end), CONTEXT) };
}

/** The parts that were added, changed, moved or removed. Both arguments come from `keyedParts`. */
export function changesBetween(before, after) {
  const changes = [];
  const stayed = [...before.keys()].filter((key) => after.has(key));
  let place = 0;
  for (const [key, part] of after) {
    const old = before.get(key);
    const hasMoved = old && stayed[place++] !== key;
    if (!old) changes.push({ what: "Added", part, added: clipped(part.text) });
    else if (old.text !== part.text) changes.push({ what: "Changed", part, ...difference(old.text, part.text) });
    else if (old.role !== part.role) changes.push({ what: `Now sent as ${part.role}`, part });
    else if (hasMoved) changes.push({ what: "Moved", part });
  }
  for (const [key, part] of before) if (!after.has(key)) changes.push({ what: "Removed", part, removed: clipped(part.text) });
  return changes;
}
