// The copy of the variables that a host's macro gets. Each is fetched when the macro first touches it.

import { Importer, dataBytes } from "./importer.js";
import { setMember } from "./shapes.js";

/** All that a macro's table inherits, so that no name in a template can reach `Object.prototype`. Node prints a proxy's target. */
const OF_MACRO_TABLES = Object.freeze({
  __proto__: null,
  [Symbol.for("nodejs.util.inspect.custom")](this: object): object {
    return { ...this };
  },
});

/** Gives a list that holds the value at a path, if there is one. The empty path is the whole table. */
type Fetch = (path: string) => unknown[];

/** The path of just this variable, unless none can spell it. */
function pathOf(name: string): string | undefined {
  return name && !name.includes("'") ? `['${name}']` : undefined;
}

function fingerprint(value: unknown): Uint8Array {
  return new Importer("null").bytes(value);
}

export class MacroTable {
  readonly #copy: Record<string, unknown> = Object.create(OF_MACRO_TABLES);
  /** Each name that was asked for, and the fingerprint of its value if it had one. */
  readonly #before = new Map<string, Uint8Array | undefined>();
  #fetch: Fetch | undefined;
  #isWhole = false;
  readonly proxy: Record<string, unknown>;

  constructor(fetch: Fetch) {
    this.#fetch = fetch;
    const traps: Record<string, unknown> = {};
    for (const trap of ["get", "has", "deleteProperty", "ownKeys", "defineProperty", "getOwnPropertyDescriptor"] as const) {
      traps[trap] = (...parameters: unknown[]): unknown => {
        if (trap === "ownKeys") this.#fetchAll();
        else if (typeof parameters[1] === "string") this.#fetchOne(parameters[1]);
        return Reflect.apply(Reflect[trap], undefined, parameters);
      };
    }
    this.proxy = new Proxy(this.#copy, traps);
  }

  #fetchOne(name: string): void {
    if (!this.#fetch || this.#isWhole || this.#before.has(name)) return;
    const path = pathOf(name);
    if (path) this.#keep(name, this.#fetch(path)[0]);
    else this.#fetchAll();
  }

  #fetchAll(): void {
    if (!this.#fetch || this.#isWhole) return;
    const [table] = this.#fetch("") as [object];
    const touched = new Map(Object.entries(this.#copy));
    // They are put back in the table's order.
    for (const name of touched.keys()) delete this.#copy[name];
    for (const [name, value] of Object.entries(table)) {
      if (!this.#before.has(name)) this.#keep(name, value);
      else if (touched.has(name)) setMember(this.#copy, name, undefined);
    }
    for (const [name, value] of touched) setMember(this.#copy, name, value);
    this.#isWhole = true;
  }

  #keep(name: string, value: unknown): void {
    this.#before.set(name, value === undefined ? undefined : fingerprint(value));
    if (value !== undefined) setMember(this.#copy, name, value);
  }

  #hasChanged(name: string): boolean {
    const before = this.#before.get(name);
    const after = fingerprint(this.#copy[name]);
    return before?.length !== after.length || before.some((byte, at) => byte !== after[at]);
  }

  /** The bytes of what the macro changed, as `call_macro` in `src/host.rs` takes them. */
  changes(): Uint8Array[] {
    const hasDeleted = [...this.#before].some(([name, before]) => before && this.#copy[name] === undefined);
    if (hasDeleted) this.#fetchAll();
    const names = Object.keys(this.#copy).filter((name) => this.#copy[name] !== undefined);
    const changed = names.filter((name) => this.#hasChanged(name));
    if (!hasDeleted && changed.length === 0) return [];
    const values = new Map(changed.map((name) => [this.#isWhole ? name : pathOf(name), this.#copy[name]]));
    return [dataBytes(this.#isWhole ? names : null), dataBytes(values)];
  }

  /** The macro has ended. */
  close(): void {
    this.#fetch = undefined;
  }
}
