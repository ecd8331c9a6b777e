// Writes the caller's data for the module.

import { describe, refusal } from "./errors.js";
import { Shape, converted, ownShapeOf, shapeOf, typeName } from "./shapes.js";
import { MOST_BYTES, Tag, type Writer, bytesOf, tooLarge } from "./writer.js";

/** A table of variables is a level above the data, which may be nested 100 deep. */
const DEPTH = 101;
const MOST_VALUES = 8_000_000;
/** A graph with cycles has exponentially many paths. After so many repeats, a repeated part of it shows only one level. */
const FULL_REPEATS = 2000;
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

/** What becomes of a value that is not data: it is refused at once, it is written as null, or the call keeps it. */
type Misfits = "refuse" | "null" | Leftovers;

/** Converts values, up to one limit for all of them. */
export class Importer {
  #valuesLeft = MOST_VALUES;
  #bytesLeft = MOST_BYTES;
  readonly #misfits: Misfits;
  #path: unknown[] = [];
  #ancestors: unknown[] = [];
  /** How often a cycle or the limit on depth was met, and the objects inside which that happened. */
  #cuts = 0;
  #tangled: Set<unknown> | undefined;
  #repeatsLeft = FULL_REPEATS;
  #isInRepeat = false;

  constructor(misfits: Misfits) {
    this.#misfits = misfits;
  }

  bytes(value: unknown): Uint8Array {
    return this.#counted([], (writer) => this.#write(writer, value));
  }

  /** The bytes of the variable that `read` gives, or of its being missing. */
  variable(name: string, read: () => unknown): Uint8Array {
    return this.#counted([name], (writer) => {
      let value: unknown;
      try {
        value = read();
      } catch (thrown) {
        return this.#writeUnreadable(writer, undefined, thrown);
      }
      if (value === undefined) writer.tag(Tag.Missing);
      else this.#write(writer, value);
    });
  }

  #counted(path: string[], write: (writer: Writer) => void): Uint8Array {
    this.#path = path;
    this.#ancestors = path.map(() => null);
    this.#tangled = undefined;
    this.#isInRepeat = false;
    const bytes = bytesOf(write);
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
    if ("text" in opened) {
      writer.tag(opened.tag);
      return writer.string(opened.text);
    }
    if ("scalar" in opened) return this.#write(writer, opened.scalar);
    const cuts = this.#cuts;
    const wasInRepeat = this.#isInRepeat;
    if (this.#tangled?.has(value) && --this.#repeatsLeft < 0) this.#isInRepeat = true;
    this.#ancestors.push(value);
    this.#writeContainer(writer, opened);
    this.#ancestors.pop();
    this.#isInRepeat = wasInRepeat;
    if (this.#cuts > cuts) (this.#tangled ??= new Set()).add(value);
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
  #open(given: unknown): Opened {
    const isConverted = shapeOf(given) === Shape.Converted;
    const value = isConverted ? converted(given) : given;
    const shape = ownShapeOf(value);
    if (typeof value === "bigint") return { tag: Tag.Digits, text: digitsOf(value) };
    if (shape === Shape.Scalar) return { scalar: value };
    if (shape === Shape.Date) return { tag: Tag.Date, text: isoOf(value as Date) };
    if (shape === Shape.NotData) throw new Misfit(`is of the type ${typeName(value)}, which is not data`);
    const isCyclic = this.#ancestors.includes(given) || (this.#isInRepeat && this.#tangled?.has(given));
    if (isCyclic || this.#ancestors.length >= DEPTH) {
      this.#cuts++;
      throw new Misfit(isCyclic ? "holds itself" : "is nested more than 100 deep");
    }
    if (shape === Shape.Map) {
      const map = value as Map<unknown, unknown>;
      const keys = [...map.keys()];
      const isKey = (key: unknown): boolean => typeof key === "string" || typeof key === "bigint" || Number.isSafeInteger(key);
      if (!keys.every(isKey)) throw new Misfit("has a key that is neither a string nor an integer");
      return { keys, count: keys.length, read: (key) => map.get(key) };
    }
    const members = (shape === Shape.Set ? [...(value as Set<unknown>)] : value) as Record<string, unknown>;
    let keys = shape === Shape.Record ? Object.keys(members) : undefined;
    if (isConverted) keys = keys?.filter((key) => key !== "toJSON");
    return { keys, count: keys?.length ?? (members.length as number), read: (key) => members[key as string] };
  }

  #writeUnreadable(writer: Writer, value: unknown, thrown: unknown): void {
    if (this.#misfits === "null") return writer.tag(Tag.Null);
    const steps = this.#path.map((step, at) => (typeof step === "number" ? `[${step}]` : `${at ? "." : ""}${step}`));
    const place = steps.length ? `'${steps.join("").slice(0, 200)}'` : "the value";
    const isMisfit = thrown instanceof Misfit;
    const message = isMisfit ? `${place} ${thrown.reason}` : `reading ${place} threw ${describe(thrown).join(": ")}`;
    if (this.#misfits === "refuse") throw refusal(message, isMisfit ? {} : { cause: thrown });
    if (!isMisfit) this.#misfits.causes.push([message, thrown]);
    // It takes as much time and memory as many values do.
    this.#valuesLeft -= 100;
    writer.tag(Tag.Unreadable);
    writer.index(this.#misfits.strangers.push(value) - 1);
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

type Opened = Container | { scalar: unknown } | { tag: Tag; text: string };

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
  return new Importer("refuse").bytes(value);
}
