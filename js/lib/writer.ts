// The bytes in which data goes into the module. `src/reading.rs` says what follows each tag.

import { refusal } from "./errors.js";

export const enum Tag {
  Null,
  False,
  True,
  Number,
  Text,
  Digits,
  Date,
  List,
  Object,
  Close,
  Unreadable,
  Missing,
  Unread,
  Failure,
}

/** The most that one call may bring. */
export const MOST_BYTES = 256 << 20;
const KEPT_BYTES = 1 << 20;
/** Up to this length, a loop is quicker than a call of the encoder. */
const SHORT_TEXT = 48;

const encoder = new TextEncoder();
const idle: Writer[] = [];

export function tooLarge(): Error {
  return refusal("the data is larger than the fixed limit of 256 MiB, or of 8 million values");
}

export class Writer {
  #bytes = new Uint8Array(1024);
  #view = new DataView(this.#bytes.buffer);
  length = 0;

  /** An empty one. The caller's code can run while one is being filled, and ask for another. */
  static take(): Writer {
    return idle.pop() ?? new Writer();
  }

  giveBack(): void {
    this.length = 0;
    if (this.#bytes.length <= KEPT_BYTES) idle.push(this);
  }

  /** What was written, until more is. */
  written(): Uint8Array {
    return new Uint8Array(this.#bytes.buffer, 0, this.length);
  }

  #reserve(count: number): void {
    if (this.length + count > this.#bytes.length) this.#grow(this.length + count);
  }

  #grow(needed: number): void {
    if (needed > MOST_BYTES) throw tooLarge();
    const larger = new Uint8Array(Math.min(Math.max(needed, 2 * this.#bytes.length), MOST_BYTES));
    larger.set(this.written());
    this.#bytes = larger;
    this.#view = new DataView(larger.buffer);
  }

  tag(tag: Tag): void {
    this.#reserve(1);
    this.#bytes[this.length++] = tag;
  }

  index(index: number): void {
    this.#reserve(4);
    this.#view.setUint32(this.length, index, true);
    this.length += 4;
  }

  number(number: number): void {
    this.#reserve(9);
    this.#bytes[this.length] = Tag.Number;
    this.#view.setFloat64(this.length + 1, number, true);
    this.length += 9;
  }

  text(text: string): void {
    this.tag(Tag.Text);
    this.string(text);
  }

  /** Its length and its UTF-8, in which a lone surrogate is U+FFFD. */
  string(text: string): void {
    this.#reserve(4 + text.length);
    const start = this.length + 4;
    const bytes = this.#bytes;
    let read = 0;
    if (text.length <= SHORT_TEXT) {
      for (let code; read < text.length && (code = text.charCodeAt(read)) < 0x80; read++) bytes[start + read] = code;
    }
    this.length = start + read;
    while (read < text.length) {
      // There is room for the rest if that is ASCII, and for one character of any kind.
      this.#reserve(text.length - read + 3);
      const done = encoder.encodeInto(text.slice(read), this.#bytes.subarray(this.length));
      read += done.read;
      this.length += done.written;
    }
    this.#view.setUint32(start - 4, this.length - start, true);
  }
}

/** A copy of what `write` writes. */
export function bytesOf(write: (writer: Writer) => void): Uint8Array {
  const writer = Writer.take();
  try {
    write(writer);
    return writer.written().slice();
  } finally {
    writer.giveBack();
  }
}

export function joined(pieces: readonly Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(pieces.reduce((sum, piece) => sum + piece.length, 0));
  let at = 0;
  for (const piece of pieces) {
    whole.set(piece, at);
    at += piece.length;
  }
  return whole;
}
