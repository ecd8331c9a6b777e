// A user's script, which is only checked.

import { Card, Chat, Engine, type Finding, HognoseError, Lorebook, type Message, Preset, type Value } from "hognose";
import "hognose/tokenizers";
import "hognose/unicode-names";

interface Order {
  total: number;
}

const order: Order = { total: 3 };
const engine = new Engine({
  names: true,
  functions: { twice: (count: number) => 2 * count, dear: [() => 1, 500] },
  macros: { tally: (name, variables) => ++variables[name] },
  tokenCounter: (text) => text.length,
});

export const value: Value = engine.compile("twice(total)").value(order);
export const lines: string[] = [...engine.template("{{total}}").map([order])];
export const findings: Finding[] = engine.check("{{totl}}", order);
export const response: string = engine.handle('{"code": "1"}');

export function turn(file: Uint8Array, card: object, history: Message[]): Chat {
  const preset = new Preset(file);
  const chat = new Chat({ card: new Card(card), lorebooks: [new Lorebook(file)], history, input: "Hello." });
  return chat.next(engine, preset, engine.prompt(preset, chat), "Good evening.");
}

export const withTools = new Chat({ history: [{ role: "assistant", tool_calls: [] }, { role: "tool", content: "3", tool_call_id: "1" }] });

export function place(error: unknown): [string, number?, number?, string?] | undefined {
  return error instanceof HognoseError ? [error.kind, error.line, error.column, error.help] : undefined;
}

// @ts-expect-error There is no such option.
new Engine({ name: true });
// @ts-expect-error A template gives a text.
export const count: number = engine.render("{{total}}", order);
