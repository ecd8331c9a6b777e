// The package's side of the crate's benchmark `javascript`. It reads the files as one line of JSON, and prints the response.
// For each further line that it reads, it prints the mean microseconds of one prompt.

import { createInterface } from "node:readline";

import { Card, Chat, Engine, Lorebook, Preset, RegexScripts } from "hognose";

function promptOf({ preset: file, card, lorebook, scripts, history }) {
  const engine = new Engine({ seed: 1, now: "2026-01-02T03:04:05Z" });
  const preset = new Preset(file);
  const files = { card: new Card(card), lorebooks: [new Lorebook(lorebook)], regexScripts: [new RegexScripts(scripts)] };
  const chat = new Chat({ ...files, user: "Mara", history, settings: { openai_max_context: 2_000_000 } });
  return () => engine.prompt(preset, chat);
}

function meanMicroseconds(work, milliseconds) {
  const started = performance.now();
  let count = 0;
  for (; performance.now() - started < milliseconds; count++) work();
  return (1000 * (performance.now() - started)) / count;
}

let prompt;
for await (const line of createInterface({ input: process.stdin })) {
  if (prompt) {
    console.log(meanMicroseconds(prompt, 50));
  } else {
    prompt = promptOf(JSON.parse(line));
    meanMicroseconds(prompt, 1500);
    console.log(JSON.stringify(prompt()));
  }
}
