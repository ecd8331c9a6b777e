import assert from "node:assert/strict";
import { execFile, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";

import { inCheckout, tool } from "./support.js";

function node(...parameters) {
  const { status, stdout, stderr } = spawnSync(process.execPath, parameters, { encoding: "utf8" });
  assert.equal(status, 0, stdout + stderr);
  return stdout;
}

test("it has no dependencies and no install script", () => {
  const { dependencies, scripts } = JSON.parse(readFileSync("node_modules/hognose/package.json"));
  assert.equal(dependencies, undefined);
  assert.deepEqual(Object.keys(scripts).filter((name) => name.includes("install")), []);
});

test("the module is at most 1 MB gzipped", () => {
  const bytes = gzipSync(readFileSync("node_modules/hognose/dist/wasm/engine.wasm"), { level: 9 }).length;
  assert.ok(bytes <= 1_000_000, `${bytes} bytes`);
});

test("it loads with require, where no code can be made from strings", () => {
  const script = "console.log(new (require('hognose').Engine)().eval('random.randint(3, 3), datetime.datetime.now().year > 2000'))";
  assert.equal(node("--disallow-code-generation-from-strings", "--input-type=commonjs", "--eval", script), "(3, True)\n");
});

test("the examples of the manual and the README run", () => {
  for (const page of ["docs/javascript.md", "js/README.md"]) {
    const examples = [...readFileSync(inCheckout(page), "utf8").matchAll(/^```js\n(.*?)^```/gms)];
    assert.ok(examples.length > 0);
    for (const [, code] of examples) node("--input-type=module", "--eval", code);
  }
});

test("tsc --strict accepts a user's script, for Node and for a bundler", () => {
  const common = [tool("typescript/lib/tsc.js"), "--strict", "--noEmit", "--target", "es2022", "user.ts"];
  node(...common, "--module", "nodenext", "--lib", "es2022");
  node(...common, "--module", "esnext", "--moduleResolution", "bundler");
});

test("the example backend keeps a chat with a model", async () => {
  const types = { types: ["node"], typeRoots: [inCheckout("js/node_modules/@types")] };
  const compilerOptions = { strict: true, target: "es2022", module: "nodenext", lib: ["es2022"], ...types };
  writeFileSync("examples/tsconfig.json", JSON.stringify({ compilerOptions }));
  node(tool("typescript/lib/tsc.js"), "--project", "examples");

  const prompts = [];
  const model = createServer(async (request, response) => {
    prompts.push((await json(request)).messages.map((message) => message.content).join("\n"));
    response.end(JSON.stringify({ choices: [{ message: { content: `Reply ${prompts.length}.` } }] }));
  });
  await once(model.listen(0, "127.0.0.1"), "listening");
  try {
    const backend = promisify(execFile)(process.execPath, ["examples/backend.js", `http://127.0.0.1:${model.address().port}/v1`, "mock"]);
    backend.child.stdin.end("Is the lamp lit?\n/swipe\nGood.\n");
    assert.equal((await backend).stdout, "Reply 1.\nReply 2.\nReply 3.\n");
  } finally {
    model.close();
  }
  assert.match(prompts[0], /whale oil/);
  assert.match(prompts[2], /Is the lamp lit\?.*Reply 2\..*Good\./s);
  assert.doesNotMatch(prompts[2], /Reply 1/);
});
