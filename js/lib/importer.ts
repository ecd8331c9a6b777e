// Writes the caller's data for the module.

import { describe, refusal } from "./errors.js";
import { Shape, converted, shapeOf, typeName } from "./shapes.js";
import { MOST_BYTES, Tag, type Writer, bytesOf, tooLarge } from "./writer.js";

/** A table of variables is a level above the data, which may be nested 100 deep. */
const DEPTH = 101;
const MOST_VALUES = 8_000_000;
const MOST_DIGITS = 4300n;
let tooLongAnInteger: bigint | undefined;

/** What a call keeps of the data that it could not convert. */
export interface Leftovers {
  /** The values that are not data, which come back as they are. */
  strangers: unknown[];
  /** What the caller's code threw, by the message that stands for it. */
  causes: [message: string, thrown: unknown][];
}

/** Why a value is not data. */
class Misfit {
  constructor(readonly reason: string) {}
}

/** Converts values, up to one limit for all of them. Without `leftovers`, what is not data is refused at once. */
export class Importer {
  #valuesLeft = MOST_VALUES;
  #bytesLeft = MOST_BYTES;
  readonly #leftovers: Leftovers | undefined;
  #path: unknown[] = [];
  #ancestors: unknown[] = [];

  constructor(leftovers?: Leftovers) {
    this.#leftovers = leftovers;
  }

  /** `name` is that of the variable, if the value is one. */
  bytes(value: unknown, name?: string): Uint8Array {
    this.#path = name === undefined ? [] : [name];
    this.#ancestors = name === undefined ? [] : [null];
    const bytes = bytesOf((writer) => this.#write(writer, value));
    this.#bytesLeft -= bytes.length;
    if (this.#bytesLeft < 0) throw tooLarge();
    return bytes;
  }

  #write(writer: Writer, value: unknown): void {
    if (--this.#valuesLeft < 0) throw tooLarge();
    if (typeof value === "string") return writer.text(value);
    if (typeof value === "number") return writer.number(value);
    if (typeof value === "boolean") return writer.tag(value ? Tag.True : Tag.False);
    if (value === null || value === undefined) return writer.tag(Tag.Null);
    let opened: Opened;
    try {
      opened = this.#open(value);
    } catch (thrown) {
      return this.#writeUnreadable(writer, value, thrown);
    }
    this.#ancestors.push(value);
    if ("text" in opened) {
      writer.tag(opened.tag);
      writer.string(opened.text);
    } else if ("standIn" in opened) {
      this.#write(writer, opened.standIn);
    } else {
      this.#writeContainer(writer, opened);
    }
    this.#ancestors.pop();
  }

  #writeContainer(writer: Writer, { keys, count, read }: Container): void {
    writer.tag(keys ? Tag.Object : Tag.List);
    for (let at = 0; at < count; at++) {
      const key = keys ? keys[at] : at;
      this.#path.push(key);
      let member: unknown;
      let failure: { thrown: unknown } | undefined;
      try {
        member = read(key);
      } catch (thrown) {
        failure = { thrown };
      }
      // As in JSON, an object has no member that is undefined, and in an array that is null.
      if (!keys || member !== undefined || failure) {
        if (keys) this.#write(writer, key);
        if (failure) this.#writeUnreadable(writer, undefined, failure.thrown);
        else this.#write(writer, member);
      }
      this.#path.pop();
    }
    writer.tag(Tag.Close);
  }

  /** All that can run the caller's code, short of reading a member. */
  #open(value: unknown): Opened {
    const shape = shapeOf(value);
    if (typeof value === "bigint") return { tag: Tag.Digits, text: digitsOf(value) };
    if (shape === Shape.Date) return { tag: Tag.Date, text: isoOf(value as Date) };
    if (shape === Shape.NotData) throw new Misfit(`is of the type ${typeName(value)}, which is not data`);
    if (this.#ancestors.includes(value)) throw new Misfit("holds itself");
    if (this.#ancestors.length >= DEPTH) throw new Misfit("is nested more than 100 deep");
    if (shape === Shape.Converted) return { standIn: converted(value) };
    if (shape === Shape.Map) {
      const map = value as Map<unknown, unknown>;
      const keys = [...map.keys()];
      const isKey = (key: unknown): boolean => typeof key === "string" || Number.isSafeInteger(key);
      if (!keys.every(isKey)) throw new Misfit("has a key that is neither a string nor an integer");
      return { keys, count: keys.length, read: (key) => map.get(key) };
    }
    const members = (shape === Shape.Set ? [...(value as Set<unknown>)] : value) as Record<string, unknown>;
    const keys = shape === Shape.Record ? Object.keys(members) : undefined;
    return { keys, count: keys?.length ?? (members.length as number), read: (key) => members[key as string] };
  }

  #writeUnreadable(writer: Writer, value: unknown, thrown: unknown): void {
    const steps = this.#path.map((step, at) => (typeof step === "number" ? `[${step}]` : `${at ? "." : ""}${step}`));
    const place = steps.length ? `'${steps.join("").slice(0, 200)}'` : "the value";
    const isMisfit = thrown instanceof Misfit;
    const message = isMisfit ? `${place} ${thrown.reason}` : `reading ${place} threw ${describe(thrown).join(": ")}`;
    if (!this.#leftovers) throw refusal(message, isMisfit ? {} : { cause: thrown });
    if (!isMisfit) this.#leftovers.causes.push([message, thrown]);
    // It takes as much time and memory as many values do.
    this.#valuesLeft -= 100;
    writer.tag(Tag.Unreadable);
    writer.index(this.#leftovers.strangers.push(value) - 1);
    writer.string(typeof value);
    writer.string(message);
  }
}

interface Container {
  /** A list has none. */
  keys: unknown[] | undefined;
  count: number;
  read: (key: unknown) => unknown;
}

type Opened = Container | { standIn: unknown } | { tag: Tag; text: string };

function digitsOf(integer: bigint): string {
  tooLongAnInteger ??= 10n ** MOST_DIGITS;
  if (integer >= tooLongAnInteger || -integer >= tooLongAnInteger) throw new Misfit(`has more than ${MOST_DIGITS} digits`);
  return String(integer);
}

function isoOf(date: Date): string {
  const year = Date.prototype.getUTCFullYear.call(date);
  if (!(year >= 1 && year <= 9999)) throw new Misfit("is not a valid Date in the years 1 to 9999");
  return Date.prototype.toISOString.call(date);
}

/** The bytes of a value that is all data. */
export function dataBytes(value: unknown): Uint8Array {
  return new Importer().bytes(value);
}
