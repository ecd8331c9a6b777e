// One workspace with its history, kept in step with the browser's storage and with other tabs.

import { History, patchBetween, reverted } from "./history.js";
import * as storage from "./storage.js";

/** Keys that follow each other within this many milliseconds are undone together. */
const PAUSE = 1000;

const otherTabs = new BroadcastChannel("hognose");
const nothing = () => ({ members: {}, entries: [] });
const only = (members, names) => Object.fromEntries(names.map((name) => [name, members[name]]));

let lastInput = null;
let hadSelection = false;
addEventListener("beforeinput", ({ target }) => (hadSelection = target.selectionStart !== target.selectionEnd), true);
addEventListener("input", (event) => (lastInput = event), true);

/** The box and the kind of the key that is being handled, unless that pastes, or takes the place of a selection. */
function keyInProgress() {
  const { eventPhase, target, inputType = "", data } = lastInput ?? {};
  const isOneKey = /^(insert(Text|LineBreak|CompositionText)|deleteContent)/.test(inputType) && (data?.length ?? 0) <= 2;
  return eventPhase && isOneKey && !hadSelection ? { box: target, inputType: inputType.slice(0, "insert".length) } : {};
}

export class Journal {
  history = new History();
  #unsaved = nothing();
  #isSaving = false;
  /** Whether another tab has saved something that is not loaded yet. */
  #isBehind = false;
  #hasLoaded = false;
  #lastKey = {};

  /** `onLoad` is told when the work has changed from outside, with any notice, and `onSave` of each save's fault or null. */
  constructor(name, start, { onLoad, onSave }) {
    Object.assign(this, { name, work: start, onLoad, onSave });
    otherTabs.addEventListener("message", ({ data }) => data === name && this.follow());
    addEventListener("pagehide", () => this.#save());
  }

  /** Changes members as one step, which `label` names, and says whether that changed anything. */
  change(members, label) {
    const patch = patchBetween(only(this.work, Object.keys(members)), members);
    if (!patch) return false;
    const key = { ...keyInProgress(), number: this.history.last + 1, time: Date.now() };
    const last = this.#lastKey;
    const isSameKind = Boolean(key.box) && key.box === last.box && key.inputType === last.inputType;
    const joins = isSameKind && key.number === last.number + 1 && key.time - last.time < PAUSE;
    this.#lastKey = key;
    this.#record(members, { kind: "change", label, chosen: this.work.chosen, joins, patch });
    return true;
  }

  /** `kind` is "undo" or "redo". It gives the first entry of the step that it took back, if there was one. */
  step(kind) {
    const entries = (kind === "undo" ? this.history.done : this.history.undone).at(-1);
    if (!entries) return null;
    const work = entries.reduceRight((later, entry) => reverted(later, entry.patch), this.work);
    const patch = patchBetween(this.work, work) ?? { inside: {} };
    this.#record(only(work, Object.keys(patch.inside)), { kind, label: entries[0].label, chosen: entries[0].chosen, patch });
    return entries[0];
  }

  /** Changes members that are no part of the history. */
  remember(members) {
    this.work = { ...this.work, ...members };
    Object.assign(this.#unsaved.members, members);
    if (!this.#isSaving) this.#save();
  }

  #record(members, about) {
    const entry = { number: this.history.last + 1, ...about };
    this.history.add(entry);
    this.#unsaved.entries.push(entry);
    this.remember(only(members, Object.keys(entry.patch.inside)));
  }

  /** One save is under way at a time, and the next takes all that came meanwhile. */
  async #save() {
    const batch = this.#unsaved;
    if (!batch.entries.length && !Object.keys(batch.members).length) return void (this.#isBehind && this.follow());
    [this.#unsaved, this.#isSaving] = [nothing(), true];
    try {
      await storage.save(this.name, batch, this.history.first);
      if (batch.entries.length || batch.members.safe) otherTabs.postMessage(this.name);
      this.onSave(null);
    } catch (fault) {
      this.#unsaved = { members: { ...batch.members, ...this.#unsaved.members }, entries: [...batch.entries, ...this.#unsaved.entries] };
      const remaining = fault?.name === "ConstraintError" ? await this.#catchUp().catch((cause) => cause) : (fault ?? new Error("no reason was given"));
      if (remaining) {
        this.#isSaving = false;
        return this.onSave(remaining);
      }
    }
    this.#isSaving = false;
    this.#save();
  }

  /** Another tab saved first. This tab's work becomes a step after that, so that Undo leads to the other's. */
  async #catchUp() {
    const stored = await storage.load(this.name, 0);
    const { chosen, safe, ...own } = this.#unsaved.members;
    [this.#unsaved, this.history] = [nothing(), new History()];
    this.#take(stored);
    this.remember({ chosen: chosen ?? this.work.chosen, safe: safe ?? this.work.safe });
    this.change(own, "this tab’s change");
    this.onLoad("Another tab changed the work at the same time. Undo leads to its version.");
  }

  /** Each tab has its own item in the editor. */
  #take({ members, entries }) {
    if (entries.length && entries[0].number > this.history.last + 1) this.history = new History();
    entries.forEach((entry) => this.history.add(entry));
    this.work = { ...this.work, ...members, ...(this.#hasLoaded && { chosen: this.work.chosen }) };
    this.#hasLoaded = true;
  }

  /** Loads what has been saved. It never takes the place of work that is newer. */
  async follow() {
    const isBusy = () => this.#isSaving || this.#unsaved.entries.length > 0;
    this.#isBehind = isBusy();
    if (this.#isBehind) return;
    const before = this.work;
    const stored = await storage.load(this.name, this.history.last);
    if (this.work !== before || isBusy()) return this.follow();
    this.#take(stored);
    this.onLoad();
  }
}
