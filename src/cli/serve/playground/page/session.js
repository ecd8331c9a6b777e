// The state of the page, and all that changes it. The views read `state` and call these functions.

import { changesBetween, keyedParts } from "./changes.js";
import { EXAMPLES } from "./examples.js";
import { identify, opened } from "./files.js";
import { itemsOf } from "./items.js";
import { asker } from "./server.js";
import * as storage from "./storage.js";
import { EMPTY, edited, fileIn, requestBody, swapped, withFile } from "./workspace.js";

export const OWN = "own";
/** The check waits for a pause in the typing, so that it never holds up the prompt. */
const CHECK_DELAY = 300;

const NO_RESULTS = { result: {}, report: {}, parts: null, lastChange: null };

export const state = {
  name: OWN,
  work: EMPTY,
  items: new Map(),
  /** The group that the list shows, and what it is searched for. */
  group: "",
  search: "",
  /** What the last run and the last check gave. */
  result: {},
  report: {},
  isBusy: false,
  /** The parts of the last prompt that was built, its tokens, and how it differs from the one before. */
  parts: null,
  tokens: 0,
  lastChange: null,
  notice: null,
  storageFault: "",
};

let draw = () => {};
let checkTimer;
const otherTabs = new BroadcastChannel("hognose");

export function update(members) {
  Object.assign(state, members);
  draw();
}

function takeResult(result) {
  if (!result.messages) return update({ result, isBusy: false });
  const parts = keyedParts(result.messages);
  const lastChange = state.parts && { changes: changesBetween(state.parts, parts), tokens: result.tokens - state.tokens };
  update({ result, parts, lastChange, tokens: result.tokens, isBusy: false });
}

const run = asker(() => requestBody(state.work, "run"), takeResult);
const check = asker(() => requestBody(state.work, "check"), (report) => update({ report }));

export function runAgain() {
  state.isBusy = true;
  run();
  clearTimeout(checkTimer);
  checkTimer = setTimeout(check, CHECK_DELAY);
}

function save(members) {
  const failed = (cause) => update({ storageFault: `Your work could not be saved in this browser (${cause?.message}). Download it.` });
  storage.save(state.name, members).then(() => otherTabs.postMessage(state.name), failed);
}

/** Changes members of the workspace. With a `notice`, the change can be undone. */
export function change(members, notice) {
  const before = state.work;
  state.work = { ...before, ...members };
  // All of a first preset is new, so a list of what it changed would say nothing.
  const isFirstPreset = state.work.preset && !before.preset;
  if (isFirstPreset || state.work.mode !== before.mode) Object.assign(state, NO_RESULTS);
  runAgain();
  const undo = Object.fromEntries(Object.keys(members).map((member) => [member, before[member]]));
  // Undoing must not take later work with it.
  const isOutdated = Object.keys(state.notice?.undo ?? {}).some((member) => member in members);
  update({ items: itemsOf(state.work), notice: notice ? { text: notice, undo } : isOutdated ? null : state.notice });
  save(members);
}

export const undo = () => change(state.notice.undo);
export const rollAgain = () => change({ seed: state.work.seed + 1 });

function startOf(name) {
  const { title: _, ...example } = EXAMPLES[name] ?? {};
  return { ...EMPTY, ...example };
}

export const startAgain = () => change(startOf(state.name), state.name === OWN ? "Emptied the workspace." : "Reset the example.");

async function load() {
  const name = Object.hasOwn(EXAMPLES, location.hash.slice(1)) ? location.hash.slice(1) : OWN;
  const work = { ...startOf(name), ...(await storage.load(name)) };
  const fresh = name === state.name ? {} : { ...NO_RESULTS, group: "", search: "" };
  update({ name, work, items: itemsOf(work), notice: null, ...fresh });
  runAgain();
}

export async function start(drawPage) {
  await storage.open().catch((cause) => (state.storageFault = `Your work is not saved in this browser: ${cause.message}`));
  draw = drawPage;
  otherTabs.onmessage = ({ data }) => data === state.name && load();
  addEventListener("hashchange", load);
  addEventListener("pageshow", ({ persisted }) => persisted && load());
  await load();
}

export async function openFiles(files) {
  const outcomes = await Promise.allSettled(files.map(identify));
  const [members, said] = [{}, []];
  for (const [at, { value: file, reason }] of outcomes.entries()) {
    said.push(file ? `Opened ${file.name} as ${file.what}.` : `${files[at].name} was not opened: ${reason.message}.`.replace(/\.\.$/, "."));
    if (file) Object.assign(members, opened({ ...state.work, ...members }, file));
  }
  if (Object.keys(members).length) change(members, said.join(" "));
  else update({ notice: { text: said.join(" ") } });
}

export function removeFile(slot) {
  change(withFile(state.work, slot, null), `Removed ${fileIn(state.work, slot).name}.`);
  document.getElementById("undo").focus();
}

/** Sets values in an item's file. Each of `edits` is a path and a value. */
export function edit(item, ...edits) {
  const file = edits.reduce(edited, fileIn(state.work, item.slot));
  change(withFile(state.work, item.slot, file));
}

export function flip(key) {
  const item = state.items.get(key);
  edit(item, [item.toggle.path, item.toggle.isInverted ? item.toggle.isOn : !item.toggle.isOn]);
}

/** Moves a prompt up (-1) or down (1) in the order. */
export function move(key, step) {
  const prompts = [...state.items.values()].filter((item) => item.kind === "prompt");
  const item = state.items.get(key);
  const other = item.kind === "prompt" && prompts[prompts.indexOf(item) + step];
  if (!other) return;
  // The editor must keep its item, even one that is there only because it was the first.
  change({ preset: swapped(state.work.preset, item.order, [item.place, other.place]), chosen: chosenItem()?.key ?? "" });
}

/** The item in the editor. Until one has been chosen, it is the first that has a text. */
export const chosenItem = () => state.items.get(state.work.chosen) ?? [...state.items.values()].find((item) => item.texts.length > 0);

export function choose(key) {
  update({ work: { ...state.work, chosen: key }, group: state.items.get(key).group });
  save({ chosen: key });
}

/** The run's own problems, and then the findings of the check that are not among those. */
export function problems() {
  const [met, found] = [state.result.problems ?? [], state.report.problems ?? []];
  const places = new Set(met.map(({ field, span, message }) => (span ? `${field}:${span[0]}` : message)));
  const overlaps = ({ field, span }) => met.slice(0, 50).some((known) => known.field === field && known.span?.[0] < span[1] && span[0] < known.span[1]);
  const isNew = (problem) => (problem.span ? !places.has(`${problem.field}:${problem.span[0]}`) && !overlaps(problem) : !places.has(problem.message));
  const fresh = found.filter(isNew);
  return [...met, ...fresh.filter(({ severity }) => severity === "error"), ...fresh.filter(({ severity }) => severity !== "error")];
}
