// SillyTavern's files. Each is read once, and used many times.

import { Call } from "./call.js";
import { refusal, requireString } from "./errors.js";
import { Handle, type Recipe } from "./handle.js";
import { dataBytes } from "./importer.js";
import { ask, checked, enter } from "./instance.js";
import { isPlain, typeName } from "./shapes.js";

/** The bytes of a file, its text, or its parsed JSON. */
export type FileSource = Uint8Array | ArrayBuffer | string | object;

/** A prompt, a lore entry or a script. */
export interface Item {
  id: string;
  name: string;
  on: boolean;
}

/** @internal A copy of the bytes of a file, if it is not given as parsed JSON. */
export function fileBytes(source: unknown): Uint8Array | undefined {
  if (typeof source === "string") return new TextEncoder().encode(source);
  if (ArrayBuffer.isView(source)) return new Uint8Array(source.buffer, source.byteOffset, source.byteLength).slice();
  return typeName(source) === "ArrayBuffer" ? new Uint8Array(source as ArrayBuffer).slice() : undefined;
}

/** @internal A promise, a `Blob` or a file that has been read would pass for an empty object. */
export function parsedJson(source: unknown): object {
  if (typeof source === "object" && source !== null && (Array.isArray(source) || isPlain(source))) return source;
  throw refusal("a file must be given as its bytes, its text or its parsed JSON");
}

/** @internal */
export function reading(kind: string, source: unknown): Recipe {
  if (typeof source === "string" && /^[^\n{}"]{1,500}\.(jsonl?|png|charx|lorebook)$/i.test(source)) {
    throw refusal(`a ${kind} takes the content of a file, and not its path`, { help: "give it readFileSync(path)" });
  }
  const ofFile = fileBytes(source);
  return recipeOf(kind, ofFile ?? dataBytes(parsedJson(source)), !ofFile);
}

/** It is apart, so that the recipe does not hold the caller's source too. */
function recipeOf(kind: string, bytes: Uint8Array, isValue: boolean): Recipe {
  return (native) => native.readFile(kind, bytes, isValue);
}

/** A file whose items can be switched. */
class Switched {
  readonly handle: Handle;
  readonly #origin: Recipe;
  /** In the order in which they were last set. */
  readonly #switches: Map<string, boolean>;

  constructor(origin: Recipe, switches: Map<string, boolean> = new Map(), first: Recipe = origin) {
    this.#origin = origin;
    this.#switches = switches;
    this.handle = new Handle(switchedRecipe(origin, switches), first);
  }

  items(): Item[] {
    const listing = ask(new Call(), (native) => native.listing(this.handle.id(native))) as [string, string, boolean][];
    return listing.map(([id, name, on]) => ({ id, name, on }));
  }

  switch(item: string, on: boolean): void {
    requireString(item, "what to switch");
    if (typeof on !== "boolean") throw refusal("a switch must be true or false");
    enter(new Call(), (native) => checked(native.switchItem(this.handle.id(native), item, on)));
    this.#switches.delete(item);
    this.#switches.set(item, on);
  }

  copy(): Switched {
    return new Switched(this.#origin, new Map(this.#switches), (native) => native.copyFile(this.handle.id(native)));
  }
}

function switchedRecipe(origin: Recipe, switches: Map<string, boolean>): Recipe {
  return (native) => {
    const id = checked(origin(native));
    for (const [item, on] of switches) checked(native.switchItem(id, item, on));
    return id;
  };
}

/** Inside this module, a file is also made from one that has been read. */
function switchedOf(kind: string, source: FileSource): Switched {
  return source instanceof Switched ? source : new Switched(reading(kind, source));
}

function scriptsOf(file: Handle): RegexScripts {
  return new RegexScripts(new Switched((native) => native.scriptsOf(file.id(native))));
}

/** A SillyTavern preset, or an exported prompt list. */
export class Preset {
  readonly #file: Switched;

  constructor(source: FileSource) {
    this.#file = switchedOf("Preset", source);
  }

  /** @internal */
  static handleOf(preset: unknown): Handle {
    if (!(preset instanceof Preset)) throw refusal("the preset must be a Preset");
    return preset.#file.handle;
  }

  /** The prompts, in their order. */
  prompts(): Item[] {
    return this.#file.items();
  }

  /** Switches the prompt that has this identifier, or else all that have this name. */
  switch(prompt: string, on: boolean): void {
    this.#file.switch(prompt, on);
  }

  /** A copy of the preset's own regex scripts. */
  get regexScripts(): RegexScripts {
    return scriptsOf(this.#file.handle);
  }

  /** A cheap copy, which is switched apart from this one. */
  copy(): Preset {
    return new Preset(this.#file.copy());
  }
}

/** A character card, from its JSON, PNG or .charx file. */
export class Card {
  readonly name: string;
  /** The greeting, and then the alternate ones, with their macros as typed. */
  readonly greetings: readonly string[];
  readonly #handle: Handle;
  readonly #hasLorebook: boolean;

  constructor(source: FileSource) {
    this.#handle = new Handle(reading("Card", source));
    const about = ask(new Call(), (native) => native.aboutCard(this.#handle.id(native)));
    [this.name, this.greetings, this.#hasLorebook] = about as [string, string[], boolean];
  }

  /** @internal */
  static handleOf(card: unknown): Handle {
    if (!(card instanceof Card)) throw refusal("a card must be a Card");
    return card.#handle;
  }

  /** A copy of the card's own lorebook, if it has one. */
  get lorebook(): Lorebook | undefined {
    const card = this.#handle;
    return this.#hasLorebook ? new Lorebook(new Switched((native) => native.lorebookOf(card.id(native)))) : undefined;
  }

  /** A copy of the card's own regex scripts. */
  get regexScripts(): RegexScripts {
    return scriptsOf(this.#handle);
  }
}

/** A lorebook of SillyTavern, NovelAI, Agnai or Risu. */
export class Lorebook {
  readonly #file: Switched;

  constructor(source: FileSource) {
    this.#file = switchedOf("Lorebook", source);
  }

  /** @internal */
  static handleOf(lorebook: unknown): Handle {
    if (!(lorebook instanceof Lorebook)) throw refusal("a lorebook must be a Lorebook");
    return lorebook.#file.handle;
  }

  entries(): Item[] {
    return this.#file.items();
  }

  /** Switches the entry that has this identifier, or else all that have this name. */
  switch(entry: string, on: boolean): void {
    this.#file.switch(entry, on);
  }

  /** A cheap copy, which is switched apart from this one. */
  copy(): Lorebook {
    return new Lorebook(this.#file.copy());
  }
}

/** One regex script, or a list of them. */
export class RegexScripts {
  readonly #file: Switched;

  constructor(source: FileSource) {
    this.#file = switchedOf("RegexScripts", source);
  }

  /** @internal */
  static handleOf(scripts: unknown): Handle {
    if (!(scripts instanceof RegexScripts)) throw refusal("regex scripts must be RegexScripts");
    return scripts.#file.handle;
  }

  scripts(): Item[] {
    return this.#file.items();
  }

  /** Switches the script that has this identifier, or else all that have this name. */
  switch(script: string, on: boolean): void {
    this.#file.switch(script, on);
  }

  /** A cheap copy, which is switched apart from this one. */
  copy(): RegexScripts {
    return new RegexScripts(this.#file.copy());
  }
}
