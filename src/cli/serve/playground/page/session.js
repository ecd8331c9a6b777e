// The state of the page, and all that changes it. The views read `state` and call these functions.

import { changesBetween, keyedParts } from "./changes.js";
import { EXAMPLES } from "./examples.js";
import { download, identify, opened } from "./files.js";
import { History } from "./history.js";
import { itemsOf, listsOf } from "./items.js";
import { Journal } from "./journal.js";
import { asker } from "./server.js";
import * as storage from "./storage.js";
import { EMPTY, edited, fileIn, filesOf, isSafe, requestBody, slotFor, swapped, withFile, withSafe } from "./workspace.js";

export const OWN = "own";
/** The check waits for a pause in the typing, so that it never holds up the prompt. */
const CHECK_DELAY = 300;
/** A notice that asks for nothing goes away after this many milliseconds. */
const NOTICE_TIME = 6000;

const NO_RESULTS = { result: {}, report: {}, parts: null, lastChange: null };

export const state = {
  name: OWN,
  work: EMPTY,
  history: new History(),
  items: new Map(),
  lists: [],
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
  /** It has a `text`, and may have `offers`, which are files that the user can open all the same. */
  notice: null,
  storageFault: "",
  saveFault: "",
};

let draw = () => {};
let checkTimer, noticeTimer;
const journals = new Map();
const journal = () => journals.get(state.name);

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

function say(text, { stays = false, offers = [] } = {}) {
  clearTimeout(noticeTimer);
  if (text && !stays) noticeTimer = setTimeout(dismiss, NOTICE_TIME);
  state.notice = text ? { text, offers } : null;
}

export const dismiss = () => update({ notice: null });

/** Shows the journal's work, and runs it. */
function show() {
  const [before, { work, history }] = [state.work, journal()];
  // All of a first preset is new, so a list of what it changed would say nothing.
  if ((work.preset && !before.preset) || work.mode !== before.mode) Object.assign(state, NO_RESULTS);
  Object.assign(state, { work, history });
  runAgain();
  update({ items: itemsOf(work), lists: listsOf(work) });
}

/** Changes members of the workspace, as a step that `label` names for Undo. */
export function change(members, label, notice) {
  if (!journal().change(members, label) && !notice) return;
  say(notice);
  show();
}

/** `kind` is "undo" or "redo". The editor goes to where the change was made. */
export function step(kind) {
  const entry = journal().step(kind);
  if (!entry) return;
  journal().remember({ chosen: entry.chosen });
  say(`${kind === "undo" ? "Undid" : "Redid"} ${entry.label}.`);
  state.group = "";
  show();
}

export const rollAgain = () => change({ seed: state.work.seed + 1 }, "a roll");

function startOf(name) {
  const work = { ...EMPTY, ...EXAMPLES[name]?.work };
  return { ...work, ...withSafe(work, filesOf(work).map(({ file }) => file)) };
}

export function startAgain() {
  const { chosen, safe, ...members } = startOf(state.name);
  const isOwn = state.name === OWN;
  change(members, isOwn ? "emptying the workspace" : "resetting the example", isOwn ? "Emptied the workspace." : "Reset the example.");
  remember({ chosen, safe: [...new Set([...state.work.safe, ...safe])] });
}

function remember(members) {
  journal().remember(members);
  update({ work: journal().work });
}

function journalFor(name) {
  function onLoad(notice) {
    if (name !== state.name) return;
    if (notice) say(notice, { stays: true });
    show();
  }
  function onSave(fault) {
    if (fault) update({ saveFault: `Your work could not be saved in this browser (${fault.message}). Download it.` });
    else if (state.saveFault) update({ saveFault: "" });
  }
  if (!journals.has(name)) journals.set(name, new Journal(name, startOf(name), { onLoad, onSave }));
  return journals.get(name);
}

const nameInAddress = () => (Object.hasOwn(EXAMPLES, location.hash.slice(1)) ? location.hash.slice(1) : OWN);

async function load() {
  const name = nameInAddress();
  await journalFor(name).follow();
  if (name !== nameInAddress() || name === state.name) return;
  Object.assign(state, { name, ...NO_RESULTS, group: "", search: "", notice: null });
  show();
}

export async function start(drawPage) {
  await storage.open().catch((cause) => (state.storageFault = `Your work is not saved in this browser: ${cause.message}`));
  draw = drawPage;
  addEventListener("hashchange", load);
  addEventListener("pageshow", ({ persisted }) => persisted && load());
  await load();
}

/** Files are opened as one step. One that is only a guess, or whose place an earlier one has taken, is offered instead. */
export async function openFiles(given) {
  const outcomes = await Promise.allSettled(given.map(identify));
  const [members, said, files, offers, taken] = [{}, [], [], [], new Set()];
  for (const [at, { value: file, reason }] of outcomes.entries()) {
    const work = { ...state.work, ...members };
    const slot = file && String(slotFor(work, file.kind, file.name));
    if (!file) {
      said.push(`${given[at].name} was not opened: ${reason.message}.`.replace(/\.\.$/, "."));
    } else if (file.isGuess || taken.has(slot)) {
      said.push(`${file.name} was not opened: ${file.isGuess ? "it is no preset, card, lorebook, script or chat" : "another of these files took its place"}.`);
      offers.push(file);
    } else {
      said.push(`Opened ${file.name} as ${file.what}.`);
      Object.assign(members, opened(work, file));
      taken.add(slot);
      files.push(file);
    }
  }
  if (files.length) {
    journal().remember(withSafe(state.work, files));
    journal().change(members, `opening ${files.length > 1 ? `${files.length} files` : files[0].name}`);
  }
  say(said.join(" "), { stays: files.length < given.length, offers });
  show();
}

export function openOffered(file) {
  journal().remember(withSafe(state.work, [file]));
  change(opened(state.work, file), `opening ${file.name}`, `Opened ${file.name} as ${file.what}.`);
}

export function downloadFile(slot) {
  const file = fileIn(state.work, slot);
  try {
    download(state.work, slot);
    remember(withSafe(state.work, [file]));
  } catch (cause) {
    say(`${file.name} was not downloaded: ${cause.message}`, { stays: true });
    update({});
  }
}

export function removeFile(slot) {
  const file = fileIn(state.work, slot);
  const warning = isSafe(state.work, file) ? "" : " It had changes that were not downloaded, which Undo brings back.";
  change({ ...withFile(state.work, slot, null), ...(slot[0] === "card" && { picture: "" }) }, `removing ${file.name}`, `Removed ${file.name}.${warning}`);
  document.getElementById("undo").focus();
}

/** Sets values in an item's file. Each of `edits` is a path and a value. */
export function edit(item, ...edits) {
  const file = edits.reduce(edited, fileIn(state.work, item.slot));
  change(withFile(state.work, item.slot, file), `a change in ${fileIn(state.work, item.slot).name}`);
}

export function flip(key) {
  const item = state.items.get(key);
  edit(item, [item.toggle.path, item.toggle.isInverted ? item.toggle.isOn : !item.toggle.isOn]);
}

/** Moves a prompt up (-1) or down (1) in the order. */
export function move(key, by) {
  const prompts = [...state.items.values()].filter((item) => item.place !== undefined);
  const item = state.items.get(key);
  const other = item.place !== undefined && prompts[prompts.indexOf(item) + by];
  if (!other) return;
  // The editor must keep its item, even one that is there only because it was the first.
  journal().remember({ chosen: chosenItem()?.key ?? "" });
  change({ preset: swapped(state.work.preset, item.order, [item.place, other.place]) }, `moving ${item.name}`);
}

/** The item in the editor. Until one has been chosen, it is the first that has a text. */
export const chosenItem = () => state.items.get(state.work.chosen) ?? [...state.items.values()].find((item) => item.texts.length > 0);

export function choose(key) {
  state.group = state.items.get(key).group;
  remember({ chosen: key });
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
