// The stack on which the module builds its answers, through `src/giving.rs`.

import { running } from "./call.js";
import { setMember } from "./shapes.js";

/** Up to this length, a text is looked for among those that were made before. Most such are keys. */
const SHORT_TEXT = 12;
const KNOWN_TEXTS = 256;

export const stack: unknown[] = [];

/** What is used of Node's and Bun's `Buffer`, which makes strings several times faster than their `TextDecoder` does. */
interface NodeBuffer extends Uint8Array {
  toString(encoding?: "latin1" | "utf16le", start?: number, end?: number): string;
}

const { Buffer } = globalThis as { Buffer?: { from(memory: ArrayBuffer): NodeBuffer } };
// A page may have an imitation, which is slow.
const hasBuffer = Boolean(Buffer && (globalThis as { process?: { versions?: { node?: string } } }).process?.versions?.node);
const decoders = hasBuffer ? undefined : { latin1: new TextDecoder(), utf16le: new TextDecoder("utf-16le", { ignoreBOM: true }) };
const known: string[] = new Array<string>(KNOWN_TEXTS).fill("");
let memory: WebAssembly.Memory;
let view: Uint8Array = new Uint8Array();

export function useMemory(ofInstance: WebAssembly.Memory): void {
  memory = ofInstance;
  view = new Uint8Array();
  stack.length = 0;
}

/** A view is emptied when the memory grows. */
export function memoryBytes(): Uint8Array {
  if (view.length === 0) view = Buffer && hasBuffer ? Buffer.from(memory.buffer) : new Uint8Array(memory.buffer);
  return view;
}

function decoded(encoding: "latin1" | "utf16le", start: number, bytes: number): string {
  if (decoders) return decoders[encoding].decode(memoryBytes().subarray(start, start + bytes));
  return (memoryBytes() as NodeBuffer).toString(encoding, start, start + bytes);
}

function shortAscii(start: number, length: number): string {
  const bytes = memoryBytes();
  let hash = length;
  for (let at = 0; at < length; at++) hash = (hash * 31 + bytes[start + at]) % KNOWN_TEXTS;
  let text = known[hash];
  let same = 0;
  if (text.length === length) while (same < length && text.charCodeAt(same) === bytes[start + same]) same++;
  if (text.length === length && same === length) return text;
  text = "";
  for (let at = 0; at < length; at++) text += String.fromCharCode(bytes[start + at]);
  return (known[hash] = text);
}

/** One without an offset is in the run's own zone. A `Date` cannot parse the seconds of an offset, or microseconds. */
function dateOf(iso: string): Date {
  const [, local, offset] = /^([^T]*T[\d:.]*)(.*)$/.exec(iso) ?? [];
  const zone = offset || running.call?.host.zone;
  if (!zone) return new Date(local.slice(0, 23));
  const [hours, minutes = 0, seconds = 0] = zone.slice(1).split(":").map(Number);
  const ahead = (zone[0] === "-" ? -1000 : 1000) * (3600 * hours + 60 * minutes + seconds);
  return new Date(Date.parse(`${local.slice(0, 23)}Z`) - ahead);
}

function push(value: unknown): void {
  stack.push(value);
}

// An address past 2 GiB arrives as a negative number.
export const builders = {
  pushNull: (): void => push(null),
  pushBoolean: push,
  pushNumber: push,
  pushBigInt: (digits: string): void => push(BigInt(digits)),
  pushDate: (iso: string): void => push(dateOf(iso)),
  pushStranger: (number: number): void => push(running.call?.leftovers.strangers[number]),
  pushBytes: (bytes: Uint8Array): void => push(bytes.slice()),
  pushAscii(start: number, length: number): void {
    push(length <= SHORT_TEXT ? shortAscii(start >>> 0, length) : decoded("latin1", start >>> 0, length));
  },
  pushUtf16(start: number, length: number, goesOn: boolean): void {
    const piece = decoded("utf16le", start >>> 0, 2 * length);
    push(goesOn ? (stack.pop() as string) + piece : piece);
  },
  makeArray: (items: number): void => push(stack.splice(stack.length - items)),
  makeObject(entries: number): void {
    const start = stack.length - 2 * entries;
    const object: Record<string, unknown> = {};
    for (let at = start; at < stack.length; at += 2) setMember(object, stack[at] as string, stack[at + 1]);
    while (stack.length > start) stack.pop();
    push(object);
  },
};
