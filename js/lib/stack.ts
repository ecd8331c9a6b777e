// The stack on which the module builds its answers, through `src/giving.rs`.

import { running } from "./call.js";
import { setMember } from "./shapes.js";

/** Up to this length, a text is looked for among those that were made before. Most such are keys. */
const SHORT_TEXT = 12;
const KNOWN_TEXTS = 256;

export const stack: unknown[] = [];

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
const known: string[] = new Array<string>(KNOWN_TEXTS).fill("");
let memory: WebAssembly.Memory;
let view = new Uint8Array();

export function useMemory(ofInstance: WebAssembly.Memory): void {
  memory = ofInstance;
  view = new Uint8Array();
  stack.length = 0;
}

/** A view is emptied when the memory grows. */
export function memoryBytes(): Uint8Array {
  if (view.length === 0) view = new Uint8Array(memory.buffer);
  return view;
}

function decoded(start: number, length: number): string {
  return decoder.decode(new Uint8Array(memoryBytes().buffer, start, length));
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
  pushAscii: (start: number, length: number): void => push((length <= SHORT_TEXT ? shortAscii : decoded)(start >>> 0, length)),
  pushUtf8: (start: number, length: number): void => push(decoded(start >>> 0, length)),
  makeArray: (items: number): void => push(stack.splice(stack.length - items)),
  makeObject(entries: number): void {
    const start = stack.length - 2 * entries;
    const object: Record<string, unknown> = {};
    for (let at = start; at < stack.length; at += 2) setMember(object, stack[at] as string, stack[at + 1]);
    while (stack.length > start) stack.pop();
    push(object);
  },
};
