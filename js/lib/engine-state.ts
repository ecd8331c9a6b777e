// What an engine is made of, for the calls that take one as an argument.

import type { Host } from "./call.js";
import { stoppedClock } from "./compiled.js";
import { refusal } from "./errors.js";
import { Handle, type Recipe } from "./handle.js";
import { dataBytes } from "./importer.js";
import type { EngineOptions, HostFunction, HostMacro } from "./types.js";

/** What a call of the host's function costs, unless the host names a price. */
const PRICE = 100;

export interface EngineState {
  handle: Handle;
  host: Host;
}

const states = new WeakMap<object, EngineState>();

function requireFunction<T>(value: T, name: string): T {
  if (typeof value !== "function") throw refusal(`'${name}' must be a function`);
  return value;
}

function recipeOf(options: Uint8Array): Recipe {
  return (native) => native.newEngine(options);
}

export function makeState(engine: object, options: EngineOptions): EngineState {
  if (typeof options !== "object" || options === null) throw refusal("an engine's options must be an object");
  const functions: HostFunction[] = [];
  const prices: object[] = [];
  for (const [name, given] of Object.entries(options.functions ?? {})) {
    const [callee, price] = Array.isArray(given) ? given : [given, PRICE];
    functions.push(requireFunction(callee as HostFunction, name));
    prices.push({ [name]: price });
  }
  const macros: HostMacro[] = Object.entries(options.macros ?? {}).map(([name, handler]) => requireFunction(handler, name));
  const tokenCounter = options.tokenCounter == null ? undefined : requireFunction(options.tokenCounter, "tokenCounter");
  const { now, zone } = stoppedClock(options.now);
  const forModule = { ...options, now, functions: prices, macros: Object.keys(options.macros ?? {}), tokenCounter: tokenCounter && true };
  const state = { handle: new Handle(recipeOf(dataBytes(forModule))), host: { functions, macros, tokenCounter, zone } };
  states.set(engine, state);
  return state;
}

export function stateOf(engine: object): EngineState {
  const state = states.get(engine);
  if (!state) throw refusal("the engine must be an Engine");
  return state;
}
