// Builds `dist/`: the three WebAssembly modules, their glue, and the wrapper. `npm pack` runs it.

import { spawnSync } from "node:child_process";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

const TARGET = "wasm32-unknown-unknown";
const MODULES = { engine: "hognose-js", tokenizers: "hognose-js-tokenizers", unicode_names: "hognose-js-unicode-names" };

process.chdir(fileURLToPath(new URL(".", import.meta.url)));
const built = join(process.cwd(), "..", "target", "wasm");

/** What it prints goes to standard error, so that `npm pack` prints only the name of its file. */
function run(command, ...parameters) {
  const shell = command === "npm" && process.platform === "win32";
  if (spawnSync(command, parameters, { stdio: ["ignore", 2, 2], shell }).status === 0) return;
  console.error(`This failed: ${command} ${parameters.join(" ")}`);
  process.exit(1);
}

function hasTarget() {
  const { stdout } = spawnSync("rustc", ["--print", "target-libdir", "--target", TARGET], { encoding: "utf8" });
  return Boolean(stdout) && existsSync(stdout.trim());
}

/** Takes the Rust on the path if it has the target, and otherwise conda-forge's, if micromamba is there to fetch it. */
function findRust() {
  if (hasTarget()) return;
  const prefix = join(built, "rust");
  if (!existsSync(prefix) && spawnSync("micromamba", ["--version"]).status === 0) {
    run("micromamba", "create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge", "rust=1.96", `rust-std-${TARGET}=1.96`);
  }
  process.env.PATH = join(prefix, "bin") + delimiter + process.env.PATH;
  if (!hasTarget()) {
    console.error(`This needs Rust with its WebAssembly target. Run: rustup target add ${TARGET}`);
    process.exit(1);
  }
}

/** Node and Bun read a module at once, so `require` works too. A bundler knows the form of that URL, and copies the file. */
function writeLoaders(name) {
  const start = `import { instantiate as from } from "./${name}.js";\nconst url = new URL("./${name}.wasm", import.meta.url);\n`;
  const end = "export const instantiate = (host) => from(module, host);\n";
  const read = 'import { readFileSync } from "node:fs";\nconst module = new WebAssembly.Module(readFileSync(url));\n';
  const fetched =
    "const response = await fetch(url);\n" +
    "if (!response.ok) throw new Error(`hognose cannot load ${url}: ${response.status}`);\n" +
    "const module = await WebAssembly.compile(await response.arrayBuffer());\n";
  writeFileSync(`dist/wasm/${name}.node.js`, start + read + end);
  writeFileSync(`dist/wasm/${name}.web.js`, start + fetched + end);
}

findRust();
if (!existsSync("node_modules/typescript")) run("npm", "ci", "--include=dev", "--no-dry-run");
rmSync("dist", { recursive: true, force: true });
const cargo = ["--locked", "--target-dir", built];
run("cargo", "build", ...cargo, "--release", "--target", TARGET, ...Object.values(MODULES).flatMap((name) => ["--package", name]));
const files = Object.keys(MODULES).map((name) => join(built, TARGET, "release", `${name}.wasm`));
run("cargo", "run", ...cargo, "--package", "hognose-js-bindgen", "--", "dist/wasm", ...files);
Object.keys(MODULES).forEach(writeLoaders);
run(process.execPath, "node_modules/typescript/bin/tsc");
