// What the tests take from the checkout and the machine.

import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";

export const inCheckout = (path) => join(process.env.CHECKOUT, path);

/** The path of one of the package's own development tools. */
export const tool = (name) => createRequire(inCheckout("js/")).resolve(name);

export const example = (name) => readFileSync(`examples/${name}`);

export function onPath(program) {
  return process.env.PATH.split(delimiter).map((folder) => join(folder, program)).find(existsSync);
}

/** The options of a test that needs a program. With REQUIRE_RUNTIMES set, it fails without that. */
export function needing(program) {
  return { skip: !onPath(program) && !process.env.REQUIRE_RUNTIMES && `${program} is not installed` };
}

/** The crate's oversized and nested requests, for a limit on memory and a size of request. */
export function hostileRequests(memoryBytes, requestBytes) {
  const parameters = ["run", "--quiet", "--locked", "--package", "hognose-js-hostile", "--", memoryBytes, requestBytes];
  return execFileSync("cargo", parameters, { cwd: inCheckout("js"), encoding: "utf8", maxBuffer: Infinity }).trimEnd().split("\n");
}
