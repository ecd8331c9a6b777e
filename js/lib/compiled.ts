// Code and templates that are compiled once.

import { Call, type Host } from "./call.js";
import { HognoseError } from "./errors.js";
import { Handle, type Recipe } from "./handle.js";
import { dataBytes } from "./importer.js";
import { type Native, ask } from "./instance.js";
import { writeField } from "./questions.js";
import { type Step, type Table, UNREAD, followAhead, memberOf, namesOf, setMember, tableOf } from "./shapes.js";
import type { BaseResponse, CodeResponse, RenderOptions, RunOptions, TextResponse, Value, Variables } from "./types.js";
import { Writer } from "./writer.js";

/** A longer text crosses over only when the run comes to it. */
const LONGEST_FIELD = 4096;

type RowCall = (native: Native, id: number, fields: Uint8Array) => number;

/** @internal A clock as the module takes it, and its zone. */
export function stoppedClock(now: string | Date | undefined): { now?: string; zone?: string } {
  const text = now instanceof Date ? (now.toJSON() as string | null) ?? "Invalid Date" : now;
  return typeof text === "string" ? { now: text, zone: /[+-]\d\d:\d\d$/.exec(text)?.[0] ?? "+00:00" } : { now: text };
}

/** What a program and a template both do. */
class Compiled {
  readonly #handle: Handle;
  readonly #host: Host;
  /** What the source spells out. It is picked from the table ahead of each run, which saves a trip back for each. */
  #paths: Step[][] | undefined;

  constructor(host: Host, recipe: Recipe) {
    this.#handle = new Handle(recipe);
    this.#host = host;
  }

  output(variables: unknown, work: RowCall): unknown {
    const call = new Call(this.#host, tableOf(variables));
    this.#paths ??= ask(call, (native) => native.paths(this.#handle.id(native))) as Step[][];
    const writer = Writer.take();
    try {
      for (const path of this.#paths) writeField(writer, fieldAt(call.table, path), LONGEST_FIELD);
      return ask(call, (native) => work(native, this.#handle.id(native), writer.written()));
    } finally {
      writer.giveBack();
    }
  }

  run(variables: unknown, options: RunOptions | undefined): unknown {
    const { now, zone } = stoppedClock(options?.now);
    const call = new Call(zone ? { ...this.#host, zone } : this.#host, tableOf(variables));
    const bytes = dataBytes({ ...options, now });
    const [response, deleted] = ask(call, (native) => native.run(this.#handle.id(native), bytes)) as [BaseResponse, string[]];
    if (response.variables) {
      const final = copyOf(call.table);
      for (const name of deleted) delete final[name];
      for (const [name, value] of Object.entries(response.variables.final)) setMember(final, name, value);
      response.variables = { initial: copyOf(call.table), final };
    }
    return response;
  }
}

/** If a proxy throws here, it does so again for a run that reads the path. */
function fieldAt(table: Table, path: Step[]): unknown {
  try {
    return followAhead(table, path);
  } catch {
    return UNREAD;
  }
}

function fieldOrUnread(table: Table, name: string): unknown {
  try {
    return Object.getOwnPropertyDescriptor(table, name)?.get ? UNREAD : memberOf(table, name);
  } catch {
    return UNREAD;
  }
}

/** It shares the table's values, and reads a getter only when it is read itself. */
function copyOf(table: Table): Record<string, unknown> {
  const copy: Record<string, unknown> = {};
  for (const name of namesOf(table)) {
    const value = fieldOrUnread(table, name);
    if (value === UNREAD) {
      const set = (value: unknown): void => void Object.defineProperty(copy, name, { value, writable: true });
      Object.defineProperty(copy, name, { get: () => memberOf(table, name), set, enumerable: true, configurable: true });
    } else {
      setMember(copy, name, value);
    }
  }
  return copy;
}

function* mapped<T>(rows: Iterable<Variables>, work: (row: Variables) => T): IterableIterator<T> {
  let number = 0;
  for (const row of rows) {
    let made: T;
    try {
      made = work(row);
    } catch (error) {
      if (error instanceof HognoseError) error.row = number;
      throw error;
    }
    yield made;
    number++;
  }
}

const valueRow: RowCall = (native, id, fields) => native.valueRow(id, fields);
const evalRow: RowCall = (native, id, fields) => native.evalRow(id, fields);
const renderRow: RowCall = (native, id, fields) => native.renderRow(id, fields, false);
const renderRowStrictly: RowCall = (native, id, fields) => native.renderRow(id, fields, true);

/** Compiled code, from `Engine.compile`. */
export class Program {
  /** The code that it was compiled from. */
  readonly source: string;
  readonly #compiled: Compiled;

  /** @internal */
  constructor(source: string, host: Host, recipe: Recipe) {
    this.source = source;
    this.#compiled = new Compiled(host, recipe);
  }

  /** Runs it, and gives the value of a lone expression, or else of `result`. */
  value(variables?: Variables): Value {
    return this.#compiled.output(variables, valueRow) as Value;
  }

  /** Runs it, and gives Python's `str()` of that value. */
  eval(variables?: Variables): string {
    return this.#compiled.output(variables, evalRow) as string;
  }

  /** Its `value` for each row. A row is read only when its turn comes. */
  map(rows: Iterable<Variables>): IterableIterator<Value> {
    return mapped(rows, (row) => this.value(row));
  }

  /** Runs it, and gives the whole response, with the variables as it left them. A failure is part of that. */
  run(variables?: Variables, options?: RunOptions): CodeResponse {
    return this.#compiled.run(variables, options) as CodeResponse;
  }
}

/** A compiled template, from `Engine.template`. */
export class Template {
  /** The text that it was compiled from. */
  readonly source: string;
  readonly #compiled: Compiled;

  /** @internal */
  constructor(source: string, host: Host, recipe: Recipe) {
    this.source = source;
    this.#compiled = new Compiled(host, recipe);
  }

  /** Renders it. */
  render(variables?: Variables, options?: RenderOptions): string {
    return this.#compiled.output(variables, options?.strict ? renderRowStrictly : renderRow) as string;
  }

  /** What it renders for each row. A row is read only when its turn comes. */
  map(rows: Iterable<Variables>, options?: RenderOptions): IterableIterator<string> {
    return mapped(rows, (row) => this.render(row, options));
  }

  /** Renders it, and gives the whole response, with the variables as it left them. A failure is part of that. */
  run(variables?: Variables, options?: RunOptions): TextResponse {
    return this.#compiled.run(variables, options) as TextResponse;
  }
}
