#!/usr/bin/env node
// Answers JSON requests line by line, as `hognose batch` does, so that `tests/oracle/check.py` can judge the package.

import process from "node:process";
import { createInterface } from "node:readline";

import { Engine } from "hognose";
import "hognose/tokenizers";
import "hognose/unicode-names";

const engine = new Engine({ extended: process.argv.includes("--extended"), timeoutMs: 100_000 });
for await (const line of createInterface({ input: process.stdin })) process.stdout.write(`${engine.handle(line)}\n`);
