// What the module may ask about while one call runs.

import { Importer, type Leftovers } from "./importer.js";
import type { Table } from "./shapes.js";
import type { HostFunction, HostMacro } from "./types.js";

/** The part of an engine that stays in JavaScript. The module knows a function or a macro by its place. */
export interface Host {
  functions: readonly HostFunction[];
  macros: readonly HostMacro[];
  tokenCounter?: (text: string) => number;
  /** The offset of a clock that is stopped, as in `+08:00`. */
  zone?: string;
}

const NO_HOST: Host = { functions: [], macros: [] };

export class Call {
  #leftovers: Leftovers | undefined;
  #importer: Importer | undefined;

  constructor(
    readonly host: Host = NO_HOST,
    readonly table: Table = {},
  ) {}

  get leftovers(): Leftovers {
    return (this.#leftovers ??= { strangers: [], causes: [] });
  }

  /** A run keeps the variables that it reads, so they share one limit. */
  get importer(): Importer {
    return (this.#importer ??= new Importer(this.leftovers));
  }
}

/** The innermost call that is running, if any is. */
export const running: { call: Call | undefined } = { call: undefined };
