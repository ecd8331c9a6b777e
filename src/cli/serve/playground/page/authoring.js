// Starting a file, and adding, copying and deleting what is in one. Each is one step of the history.

import { NEW_ENTRY, NEW_FILE, newIdentifier, newPrompt, newScript } from "./blanks.js";
import { opened } from "./files.js";
import { LORE_FIELDS } from "./items.js";
import { textAt, withAdded, withValue, without } from "./json-text.js";
import { focus, goToItem, showRow } from "./navigation.js";
import { change, choose, chosenItem, state, update } from "./session.js";
import { fileIn, jsonOf, valueAt, withFile } from "./workspace.js";

const written = (json) => JSON.stringify(json, null, 4);
const jsonIn = (slot) => jsonOf(fileIn(state.work, slot));
const rewrite = (slot, text, label, notice) => change(withFile(state.work, slot, { name: fileIn(state.work, slot).name, text }), label, notice);
const withValues = (text, members) => Object.entries(members).reduce((changed, [name, value]) => withValue(changed, [name], value), text);

export function startFile(member) {
  const [word, make] = NEW_FILE[member];
  const names = new Set([state.work[member]].flat().map((file) => file?.name));
  let name = `new-${word}.json`;
  for (let number = 2; Array.isArray(state.work[member]) && names.has(name); number++) name = `new-${word}-${number}.json`;
  const replaced = state.work[member]?.name ? ` Undo brings back ${state.work[member].name}.` : "";
  change({ ...opened(state.work, { kind: member, name, text: written(make()) }), mode: "prompt" }, `starting a ${word}`, `Started a ${word}.${replaced}`);
  update({ search: "" });
  goToItem([...state.items.values()].find((item) => item.slot[0] === member && fileIn(state.work, item.slot).name === name));
}

/** The file's text, in which this list is a list or an object. A lone script or greeting becomes a list of one. */
function withList({ kind, slot, path }) {
  const [{ text }, json] = [fileIn(state.work, slot), jsonIn(slot)];
  const value = valueAt(json, path);
  if (path.length === 0) return Array.isArray(value) ? text : `[${text}]`;
  if (typeof value === "object" && value !== null && (Array.isArray(value) || kind === "lore")) return text;
  if (kind === "lore" && !valueAt(json, path.slice(0, -1))) return withValue(text, path.slice(0, -1), { entries: [], extensions: {} });
  return withValue(text, path, typeof value === "string" ? [value] : []);
}

function freeNumber(entries) {
  const numbers = Object.entries(entries).flatMap(([key, entry]) => [key, entry?.uid, entry?.id]).map(Number);
  return numbers.filter(Number.isSafeInteger).reduce((highest, number) => Math.max(highest, number), -1) + 1;
}

/** The JSON text of a new item, or of a copy of `original`. `number` is one that no entry of the list has. */
function itemText(list, original, number) {
  if (!original) return written({ prompt: newPrompt, script: newScript, greeting: () => "", lore: NEW_ENTRY[list.format] }[list.kind](number));
  const [text, name] = [textAt(fileIn(state.work, list.slot).text, original.path), `${original.name} (copy)`];
  if (list.kind === "greeting") return text;
  if (list.kind === "script") return withValues(text, { id: newIdentifier(), scriptName: name });
  if (list.kind === "prompt") return withValues(text, { identifier: newIdentifier(), name, ...(original.isBuiltIn && { system_prompt: false }) });
  const numbered = { book: { uid: number }, card: { id: number } }[list.format] ?? (JSON.parse(text).id ? { id: newIdentifier() } : {});
  return withValues(text, { ...numbered, [LORE_FIELDS[list.format].name]: name });
}

/** The text with a prompt in the order, after the one in the editor, or else last. */
function withPromptInOrder(text, { order }, identifier, enabled) {
  const before = chosenItem()?.place ?? Infinity;
  return withAdded(text, order, before + 1, JSON.stringify({ identifier, enabled }));
}

/** Adds a new item to a list, or a copy of `original`, and opens it. */
export function add(list, original) {
  let text = withList(list);
  const items = JSON.parse(textAt(text, list.path));
  const number = freeNumber(items);
  const [added, step] = [itemText(list, original, number), Array.isArray(items) ? items.length : String(number)];
  text = withAdded(text, list.path, step, added);
  if (list.kind === "prompt") text = withPromptInOrder(text, list, JSON.parse(added).identifier, original?.toggle?.isOn ?? true);
  rewrite(list.slot, text, original ? `copying ${original.name}` : `adding to ${fileIn(state.work, list.slot).name}`);
  update({ search: "" });
  goToItem([...state.items.values()].find((item) => item.list?.group === list.group && item.path && item.path.at(-1) === step));
}

/** The text without the prompt in these orders. */
function withoutInOrders(text, item, orders) {
  for (const order of orders) {
    const entries = [...(valueAt(jsonIn(item.slot), order) ?? []).entries()];
    for (const [place, entry] of entries.reverse()) {
      if (String(entry?.identifier) === item.id) text = without(text, [...order, place]);
    }
  }
  return text;
}

export function remove(item) {
  const { list, slot } = item;
  const neighbours = [...state.items.values()].filter((other) => other.group === item.group);
  const isLone = item.path && item.path.length === list.path.length;
  let text = withList(list);
  if (item.path) text = without(text, isLone ? [...item.path, 0] : item.path);
  if (item.kind === "prompt") text = withoutInOrders(text, item, list.everyOrder);
  choose(item.key);
  rewrite(slot, text, `deleting ${item.name}`, `Deleted ${item.name}.`);
  const left = [...state.items.values()].filter((other) => other.group === item.group);
  const next = left[Math.min(neighbours.indexOf(item), left.length - 1)];
  if (next) choose(next.key);
  focus("undo");
}

/** Puts a prompt in the order, switched off, or takes it out. */
export function flipListing(item) {
  const { text } = state.work.preset;
  const isListed = item.place !== undefined;
  const identifier = item.path ? valueAt(jsonIn(item.slot), item.path).identifier : item.id;
  choose(item.key);
  const changed = isListed ? withoutInOrders(text, item, [item.order]) : withPromptInOrder(text, item.list, identifier, false);
  rewrite(item.slot, changed, `${isListed ? "taking out" : "listing"} ${item.name}`);
  if (!state.items.has(item.key)) return;
  choose(item.key);
  showRow(item.key);
}
