// Answers what a run asks through `src/host.rs`. Each question takes its arguments off the stack, and may throw.

import { type Call, running } from "./call.js";
import { HognoseError, describe, refusal } from "./errors.js";
import { dataBytes } from "./importer.js";
import { MacroTable } from "./macro-table.js";
import { type Step, UNREAD, follow, memberOf, namesOf } from "./shapes.js";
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

/** `ask` calls into the module, and gives what that leaves on the stack. */
export function questions(ask: (call: Call, work: () => number) => unknown): Record<string, (...parameters: never[]) => Uint8Array> {
  return {
    peek(): Uint8Array {
      const path = stack.pop() as Step[];
      const value = reading(`'${path.join(".")}'`, () => follow(current().table, path));
      if (value instanceof Date || typeof value === "bigint") return peekAtOther(value);
      return bytesOf((writer) => writeField(writer, value, SHORT_TEXT));
    },
    variable(): Uint8Array {
      const name = stack.pop() as string;
      const { importer, table } = current();
      return importer.variable(name, () => memberOf(table, name));
    },
    names: (): Uint8Array => dataBytes(reading("the variables", () => namesOf(current().table))),
    callFunction(number: number): Uint8Array {
      const parameters = stack.pop() as unknown[];
      const callee = current().host.functions[number];
      return dataBytes(calling(() => callee(...parameters)));
    },
    callMacro(number: number, giveValue: (path: string) => number): Uint8Array {
      const parameters = stack.pop() as string;
      const call = current();
      const handler = call.host.macros[number];
      // The macro may first touch it inside a call of its own.
      const table = new MacroTable((path) => ask(call, () => giveValue(path)) as unknown[]);
      try {
        const result = calling(() => handler(parameters, table.proxy));
        const printed = calling(() => String(result ?? ""));
        return joined([dataBytes(printed), ...table.changes()]);
      } finally {
        table.close();
      }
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
