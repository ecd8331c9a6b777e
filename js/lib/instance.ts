// The instance of the module, and the way into it.
//
// The instance holds nothing that cannot be made again. So it is replaced when an exception has passed through it, as
// when the caller's own stack runs out, and to give back the memory of a very large request.

import { instantiate } from "#wasm/engine";

import { type Call, running } from "./call.js";
import { type ErrorDetails, HognoseError, describe } from "./errors.js";
import { questions, tables } from "./questions.js";
import { forgetAll } from "./slots.js";
import { builders, memoryBytes, stack, useMemory } from "./stack.js";
import { Tag, bytesOf } from "./writer.js";

export type Native = ReturnType<typeof instantiate>;

/** WebAssembly's memory never shrinks. Past this size, it is given back once most of it is unused. */
const LARGE_BYTES = 256 << 20;
/** Past this, the objects that are held would leave too little for a run. */
const MOST_HELD_BYTES = 1 << 30;

let instance: Native | undefined;
/** What passed through the instance. No more of its code may run. */
let breakage: { thrown: unknown } | undefined;

/** Whatever a question throws becomes its answer. */
function guarded(question: (...parameters: never[]) => Uint8Array): (...parameters: never[]) => Uint8Array {
  return (...parameters) => {
    let answer: Uint8Array;
    try {
      answer = question(...parameters);
    } catch (thrown) {
      answer = bytesOf((writer) => {
        writer.tag(Tag.Failure);
        for (const words of describe(thrown)) writer.string(words);
      });
    }
    if (breakage) throw breakage.thrown;
    return answer;
  };
}

function start(): Native {
  const host: Record<string, unknown> = { ...builders };
  for (const [name, question] of Object.entries(questions(ask))) host[name] = guarded(question);
  const native = instantiate(host);
  useMemory(native.memory);
  return supplied(native);
}

function supplied(native: Native): Native {
  if (tables.countTokens) native.supplyTokenizers();
  if (tables.findCharacter) native.supplyUnicodeNames();
  return native;
}

/** Takes the tables of a separate import. */
export function supply(more: typeof tables): void {
  Object.assign(tables, more);
  if (instance) supplied(instance);
}

/** Gives the status of a call that worked, and throws the error of one that did not. */
export function checked(status: number): number {
  if (status !== 0) return status;
  const [kind, reason, ...rest] = stack.pop() as [string, string, ...unknown[]];
  const [line, column, help, field] = rest.map((detail) => detail ?? undefined);
  const details = { line, column, help, field } as ErrorDetails;
  for (const [message, thrown] of running.call?.leftovers.causes ?? []) if (reason.includes(message)) details.cause = thrown;
  throw new HognoseError(kind, reason, details);
}

/** Does `work`, which calls the module and runs none of the caller's code itself. The numbers of objects hold only inside it. */
export function enter<T>(call: Call, work: (native: Native) => T): T {
  const outer = running.call;
  try {
    if (breakage && !outer) discard();
    if (breakage) throw breakage.thrown;
    running.call = call;
    return work((instance ??= start()));
  } catch (thrown) {
    if (!breakage && thrown instanceof HognoseError) throw thrown;
    breakage ??= { thrown };
    const reason = `the run needs more stack or memory than JavaScript has left (${describe(breakage.thrown).join(": ")})`;
    throw new HognoseError("LimitError", reason, { cause: breakage.thrown });
  } finally {
    running.call = outer;
    if (!outer && (breakage || isWasteful())) discard();
  }
}

/** As `enter`, for work that leaves its answer on the stack. */
export function ask(call: Call, work: (native: Native) => number): unknown {
  return enter(call, (native) => {
    checked(work(native));
    return stack.pop();
  });
}

function isWasteful(): boolean {
  if (!instance || memoryBytes().length <= LARGE_BYTES) return false;
  const inUse = instance.bytesInUse();
  return inUse < memoryBytes().length / 4 || inUse > MOST_HELD_BYTES;
}

function discard(): void {
  instance = undefined;
  forgetAll();
  useMemory(new WebAssembly.Memory({ initial: 0 }));
  breakage = undefined;
}
