// Answers what a run asks through `src/host.rs`. Each question takes its arguments off the stack, and may throw.

import { type Call, running } from "./call.js";
import { HognoseError, describe, refusal } from "./errors.js";
import { Importer, dataBytes } from "./importer.js";
import { type Step, UNREAD, follow, memberOf, namesOf, setMember } from "./shapes.js";
import { stack } from "./stack.js";
import { Tag, type Writer, bytesOf, joined } from "./writer.js";

/** A longer text is taken with its whole variable, which the run keeps. A shorter one is copied at each read. */
const SHORT_TEXT = 128;
/** The kinds under which a host's code can fail. */
const KINDS = /^(Attribute|Index|Key|Name|Overflow|Type|Value|ZeroDivision)Error$/;
const OWN_KINDS = /^(Limit|Timeout)Error$/;

/** What the separate imports have supplied. */
export const tables: { countTokens?: (tokenizer: string, text: string) => number; findCharacter?: (name: string) => unknown } = {};

function current(): Call {
  return running.call as Call;
}

/** Writes what is at a path if that is small, and otherwise leaves it for later. */
export function writeField(writer: Writer, value: unknown, longestText: number): void {
  if (typeof value === "string" && value.length <= longestText) writer.text(value);
  else if (typeof value === "number") writer.number(value);
  else if (typeof value === "boolean") writer.tag(value ? Tag.True : Tag.False);
  else if (value === null) writer.tag(Tag.Null);
  else writer.tag(value === undefined ? Tag.Missing : Tag.Unread);
}

/** Reads the caller's data, which can run a getter. */
function reading<T>(place: string, read: () => T): T {
  try {
    return read();
  } catch (thrown) {
    const message = `reading ${place} threw ${describe(thrown).join(": ")}`;
    current().leftovers.causes.push([message, thrown]);
    throw refusal(message);
  }
}

/** Calls one of the host's functions. What it throws keeps its name if Python has that too, and is a `HostError` otherwise. */
function calling<T>(work: () => T): T {
  const call = current();
  try {
    const result = work();
    if (typeof (result as PromiseLike<unknown> | undefined)?.then !== "function") return result;
    // Nobody else can hear of its failure, which would end the process.
    Promise.resolve(result).catch(() => {});
    throw new TypeError("an async function cannot be called from here; await what it needs before the run");
  } catch (thrown) {
    const [name, message] = describe(thrown);
    const keepsName = KINDS.test(name) || (OWN_KINDS.test(name) && thrown instanceof HognoseError);
    const error = keepsName ? new HognoseError(name, message) : new HognoseError("HostError", `${name}: ${message}`);
    call.leftovers.causes.push([error.reason, thrown]);
    throw error;
  }
}

/** A copy of the table for a macro, which is fetched when the macro first touches it. */
class MacroTable {
  readonly #copy: Record<string, unknown> = {};
  readonly #before = new Map<string, Uint8Array>();
  #fetch: (() => object) | undefined;
  #isFetched = false;
  readonly proxy: Record<string, unknown>;

  constructor(fetch: () => object) {
    this.#fetch = fetch;
    const traps: Record<string, unknown> = {};
    for (const trap of ["get", "has", "deleteProperty", "ownKeys", "defineProperty", "getOwnPropertyDescriptor"] as const) {
      traps[trap] = (...parameters: unknown[]): unknown => {
        this.#fill();
        return Reflect.apply(Reflect[trap], undefined, parameters);
      };
    }
    this.proxy = new Proxy(this.#copy, traps);
  }

  #fill(): void {
    if (this.#isFetched || !this.#fetch) return;
    for (const [name, value] of Object.entries(this.#fetch())) {
      setMember(this.#copy, name, value);
      this.#before.set(name, fingerprint(value));
    }
    this.#isFetched = true;
  }

  /** The macro has ended. Gives the names and the variables that changed, if anything did. */
  close(): Uint8Array[] {
    this.#fetch = undefined;
    const names = Object.keys(this.#copy).filter((name) => this.#copy[name] !== undefined);
    const changed: Record<string, unknown> = {};
    for (const name of names) {
      const before = this.#before.get(name);
      const after = fingerprint(this.#copy[name]);
      if (before?.length !== after.length || before.some((byte, at) => byte !== after[at])) setMember(changed, name, this.#copy[name]);
    }
    if (names.length === this.#before.size && Object.keys(changed).length === 0) return [];
    return [dataBytes(names), new Importer(current().leftovers).bytes(changed)];
  }
}

function fingerprint(value: unknown): Uint8Array {
  return new Importer({ strangers: [], causes: [] }).bytes(value);
}

/** `ask` calls into the module, and gives what that leaves on the stack. */
export function questions(ask: (work: () => number) => unknown): Record<string, (...parameters: never[]) => Uint8Array> {
  return {
    peek(): Uint8Array {
      const path = stack.pop() as Step[];
      const value = reading(`'${path.join(".")}'`, () => follow(current().table, path));
      if (value instanceof Date || typeof value === "bigint") return peekAtOther(value);
      return bytesOf((writer) => writeField(writer, value, SHORT_TEXT));
    },
    variable(): Uint8Array {
      const name = stack.pop() as string;
      const value = reading(`'${name}'`, () => memberOf(current().table, name));
      return value === undefined ? Uint8Array.of(Tag.Missing) : current().importer.bytes(value, name);
    },
    names: (): Uint8Array => dataBytes(reading("the variables", () => namesOf(current().table))),
    callFunction(number: number): Uint8Array {
      const parameters = stack.pop() as unknown[];
      const callee = current().host.functions[number];
      return dataBytes(calling(() => callee(...parameters)));
    },
    callMacro(number: number, giveTable: () => number): Uint8Array {
      const parameters = stack.pop() as string;
      const handler = current().host.macros[number];
      const table = new MacroTable(() => ask(giveTable) as object);
      let printed = "";
      let changes: Uint8Array[];
      try {
        const result = calling(() => handler(parameters, table.proxy));
        if (result !== undefined && result !== null) printed = calling(() => String(result));
      } finally {
        changes = table.close();
      }
      return joined([dataBytes(printed), ...changes]);
    },
    callCounter(): Uint8Array {
      const text = stack.pop() as string;
      const { tokenCounter } = current().host;
      const count = calling(() => tokenCounter?.(text));
      if (count === undefined || !Number.isSafeInteger(count) || count < 0) {
        throw new HognoseError("TypeError", "tokenCounter must give a whole number that is not negative");
      }
      return dataBytes(Math.min(count, 2 ** 31));
    },
    countTokens(): Uint8Array {
      const text = stack.pop() as string;
      return dataBytes(tables.countTokens?.(stack.pop() as string, text));
    },
    findCharacter: (): Uint8Array => dataBytes(tables.findCharacter?.(stack.pop() as string)),
  };
}

/** One that is not valid is left to its variable, whose error names the path. */
function peekAtOther(value: Date | bigint): Uint8Array {
  try {
    return dataBytes(value);
  } catch {
    return bytesOf((writer) => writeField(writer, UNREAD, 0));
  }
}
