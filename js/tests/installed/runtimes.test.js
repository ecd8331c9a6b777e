import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { readdirSync, writeFileSync } from "node:fs";
import { test } from "node:test";

import { withPage } from "./browser.js";
import { hostileRequests, inCheckout, needing } from "./support.js";

const ROOM = 8 << 20;
const cases = readdirSync(inCheckout("tests/cases")).map((name) => inCheckout(`tests/cases/${name}`));
const hostile = hostileRequests(ROOM, 100_000);

for (const [program, command] of [["node", "node batch.js"], ["bun", "bun batch.js"], ["chromium", "env IN_PAGE=1 node batch.js"]]) {
  const batch = `./batch-${program}`;
  writeFileSync(batch, `#!/bin/sh\nexec ${command} "$@"\n`, { mode: 0o755 });

  test(`every conformance case passes in ${program}`, needing(program), () => {
    const { status, stdout, stderr } = spawnSync(inCheckout("tests/oracle/check.py"), [batch, ...cases], { encoding: "utf8" });
    assert.equal(status, 0, stdout + stderr);
  });

  test(`the engine itself answers the oversized and nested requests in ${program}`, needing(program), () => {
    const env = { ...process.env, OPTIONS: JSON.stringify({ instructions: 3_000_000, memoryBytes: ROOM }) };
    const input = [...hostile, '{"code": "6 * 7"}'].join("\n");
    const responses = execFileSync(batch, { input, env, encoding: "utf8", maxBuffer: Infinity }).trimEnd().split("\n");
    assert.equal(JSON.parse(responses.pop()).result, "42");
    assert.equal(responses.length, hostile.length);
    responses.forEach((response, at) => assert.doesNotMatch(JSON.parse(response).error ?? "", /than JavaScript has/, hostile[at].slice(0, 300)));
  });
}

test("Vite's development server loads the package", needing("chromium"), async () => {
  await withPage("dev", async (page) => assert.equal(await page.textContent("body"), "Māra has 42 HP."));
});
