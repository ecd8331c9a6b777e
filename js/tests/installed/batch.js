#!/usr/bin/env node
// Answers JSON requests line by line, as `hognose batch` does, so that `tests/oracle/check.py` can judge the package.
// OPTIONS holds the engine's further options as JSON. With IN_PAGE set, a page answers.

import process from "node:process";
import { createInterface } from "node:readline";

const options = { extended: process.argv.includes("--extended"), timeoutMs: 100_000, ...JSON.parse(process.env.OPTIONS ?? "{}") };

// They are read first, because Vite's server ends the process when its input ends.
const lines = [];
for await (const line of createInterface({ input: process.stdin })) lines.push(line);

async function answerAll(handle) {
  for (const line of lines) process.stdout.write(`${await handle(line)}\n`);
}

if (process.env.IN_PAGE) {
  const { withPage } = await import("./browser.js");
  await withPage("build", async (page) => {
    await page.evaluate((given) => window.start(given), options);
    await answerAll((line) => page.evaluate((request) => window.engine.handle(request), line));
  });
} else {
  const [{ Engine }] = await Promise.all([import("hognose"), import("hognose/tokenizers"), import("hognose/unicode-names")]);
  const engine = new Engine(options);
  await answerAll((line) => engine.handle(line));
}
