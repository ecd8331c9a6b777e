// Packs the package, installs it in an empty folder outside the checkout, and runs the tests of `installed/` there.
// `npm test -- values host` runs only those files. With PACKED set to a packed file, it tests that one.

import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const checkout = fileURLToPath(new URL("../..", import.meta.url));
const folder = realpathSync(mkdtempSync(join(tmpdir(), "hognose-")));

function npm(cwd, ...parameters) {
  return execFileSync("npm", parameters, { cwd, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] }).trim();
}

try {
  const { PACKED } = process.env;
  const packed = PACKED ? resolve(PACKED) : npm(join(checkout, "js"), "pack", "--silent", "--pack-destination", folder);
  writeFileSync(join(folder, "package.json"), '{"type": "module"}');
  npm(folder, "install", "--offline", "--no-audit", resolve(folder, packed));
  cpSync(join(checkout, "js/tests/installed"), folder, { recursive: true });
  cpSync(join(checkout, "examples"), join(folder, "examples"), { recursive: true });
  const named = process.argv.slice(2).map((name) => `${name}.test.js`);
  const files = named.length ? named : readdirSync(folder).filter((name) => name.endsWith(".test.js"));
  const env = { ...process.env, CHECKOUT: checkout };
  process.exitCode = spawnSync(process.execPath, ["--test", "--test-reporter=spec", ...files], { cwd: folder, env, stdio: "inherit" }).status ?? 1;
} finally {
  rmSync(folder, { recursive: true });
}
