// Going from one thing on the page to another: from a source or a problem to its text, and from a text to its message.

import { keyOf, placeOf, spanIn, textOf } from "./items.js";
import { choose, chosenItem, problems, state } from "./session.js";

/** The page's own fields, by the names that sources and problems have for them. */
const FIELDS = new Map([["persona", "persona"], ["note_prompt", "note"], ["input", "input"], ["quiet_prompt", "quiet"]]);

export function focus(id, span) {
  const field = document.getElementById(id);
  if (!field) return;
  field.closest("details")?.setAttribute("open", "");
  // Focus scrolls to the caret, but not to a selection.
  if (span) field.setSelectionRange(span[0], span[0]);
  field.blur();
  field.focus();
  if (span) field.setSelectionRange(...span);
}

export const showChosenRow = () => showRow(chosenItem()?.key ?? "");

/** Scrolls the list to a row. `scrollIntoView` would move a phone's whole page as well. */
export function showRow(key) {
  const [list, row] = ["#items", `#items [data-key="${CSS.escape(key)}"]`].map((selector) => document.querySelector(selector));
  if (!row) return;
  const top = row.getBoundingClientRect().top - list.getBoundingClientRect().top;
  if (top < 0 || top + row.offsetHeight > list.clientHeight) list.scrollTop += top - list.clientHeight / 2;
}

/** Opens an item, and selects `span` in the text that has this index. */
export function goToItem(item, index = 0, span = null) {
  choose(item.key);
  showChosenRow();
  focus(item.texts.length ? `text-${index}` : "editor-title", span);
}

const fieldOf = (source) => ["persona", "note", "input", "setting"].includes(source.kind) && FIELDS.get(source.name);

/** A default of SillyTavern's is a source too, but is in no file. */
export const canGoTo = (source) => state.items.has(keyOf(source)) || Boolean(fieldOf(source));

/** Opens what a source in the explanation stands for. For lore, `key` is selected among its keys. */
export function goToSource(source, key) {
  const item = state.items.get(keyOf(source));
  if (!item) return fieldOf(source) && focus(fieldOf(source));
  if (!key) return goToItem(item, 0, item.texts.length ? [0, 0] : null);
  const keys = textOf(state.work, item, item.texts[1]);
  // One key can be a part of another, so a whole line comes first.
  const line = `\n${keys}\n`.indexOf(`\n${key}\n`);
  const start = line < 0 ? keys.indexOf(key) : line;
  goToItem(item, 1, start < 0 ? null : [start, start + key.length]);
}

export function goToProblem(problem) {
  if (problem.input) return focus(problem.input);
  if (state.work.mode !== "prompt") return focus("source", problem.span);
  const [place, field] = [placeOf(problem, state.work, state.items), FIELDS.get(problem.field)];
  if (place && (place.span || !field)) goToItem(place.item, place.index, place.span);
  else if (field) focus(field, spanIn(state.work[field], problem));
}

let visited = { index: -1, count: 0 };

/** A problem that has been mended leaves its place in the list to the next. */
export function goToNextProblem() {
  const placed = problems().filter((problem) => problem.span || problem.input);
  if (!placed.length) return;
  const likeness = ({ field, message, excerpt }) => JSON.stringify([field, message, excerpt]);
  const twins = [...placed.keys()].filter((at) => likeness(placed[at]) === visited.likeness);
  const still = twins.length >= visited.count ? twins[visited.among] : undefined;
  const index = (still === undefined ? Math.max(visited.index, 0) : still + 1) % placed.length;
  const same = [...placed.keys()].filter((at) => likeness(placed[at]) === likeness(placed[index]));
  visited = { index, likeness: likeness(placed[index]), count: same.length, among: same.indexOf(index) };
  goToProblem(placed[index]);
}

/** Shows a part of the prompt, and puts the focus on it. */
export function goToPart({ key }) {
  const part = document.querySelector(`#messages [data-key="${CSS.escape(key)}"]`);
  part.scrollIntoView();
  part.querySelector("button")?.focus();
}
