// Templates over plain objects beside compiled Handlebars, and the memory of a million calls: `npm run bench`, after `npm pack`.

import assert from "node:assert/strict";

import Handlebars from "handlebars";
import { Engine } from "hognose";

const engine = new Engine({ names: true });

/** About 5 KB that no template reads. */
const notes = Array.from({ length: 50 }, (_, at) => ({ id: at, text: "The lamp was lit before the tide turned. ".repeat(2) }));
const rowsOf = (row) => Array.from({ length: 1000 }, (_, at) => ({ ...row(at), notes }));
const flat = (name) => (at) => ({ name: `${name} ${at}`, place: "the lighthouse", hp: at % 120, mood: "wary" });

const FOUR = "{{name}} is at {{place}} with {{hp}} HP, and feels {{mood}}.";
const WORKLOADS = [
  ["Four fields", FOUR, FOUR, flat("Mara")],
  ["Four fields, one not ASCII", FOUR, FOUR, flat("Māra 港")],
  ["Four nested fields", ...Array(2).fill("{{user.name}} ({{user.level}}) buys {{order.item}} for {{order.price}}."),
    (at) => ({ user: { name: `Ilse ${at}`, level: at % 9 }, order: { item: "rope", price: at + 0.5 } })],
  ["A field of 1 KB", ...Array(2).fill("Context: {{context}}\nQuestion: {{question}}"),
    (at) => ({ context: `${"The stair is wet. ".repeat(56)}${at}`, question: "Is it lit?" })],
  ["A loop over five items", "{{name}}:{{#each item in bag}} {{item}}{{/each}}", "{{name}}:{{#each bag}} {{this}}{{/each}}",
    (at) => ({ name: `Mara ${at}`, bag: ["rope", "lamp", "salt", "oil", at] })],
];

function nanoseconds(render, rows) {
  let length = 0;
  const started = performance.now();
  for (let round = 0; round < 20; round++) for (const row of rows) length += render(row).length;
  assert.ok(length > 0);
  return ((performance.now() - started) * 1e6) / (20 * rows.length);
}

console.log("| Template | hognose (ns) | Handlebars (ns) | Speed against Handlebars |\n|---|--:|--:|--:|");
for (const [name, ourText, theirText, row] of WORKLOADS) {
  const rows = rowsOf(row);
  const template = engine.template(ourText);
  const renderers = [(variables) => template.render(variables), Handlebars.compile(theirText, { noEscape: true })];
  for (const variables of rows) assert.equal(renderers[0](variables), renderers[1](variables));
  const least = [Infinity, Infinity];
  for (let turn = 0; turn < 25; turn++) renderers.forEach((render, at) => (least[at] = Math.min(least[at], nanoseconds(render, rows))));
  console.log(`| ${name} | ${least[0].toFixed(0)} | ${least[1].toFixed(0)} | ${(least[1] / least[0]).toFixed(2)}x |`);
}

console.log("\n| A million times, without yielding | Resident MB after 250,000 | After all |\n|---|--:|--:|");
const [row] = rowsOf(flat("Mara"));
const line = engine.template(FOUR);
for (const [name, work] of [
  ["`render`", () => line.render(row)],
  ["`compile` of new code, and `value`", (at) => engine.compile(`hp + ${at}`).value(row)],
  ["`new Engine`, and its `render`", () => new Engine().render(FOUR, row)],
]) {
  const megabytes = [];
  for (let at = 1; at <= 1_000_000; at++) {
    work(at);
    if (at === 250_000 || at === 1_000_000) megabytes.push((process.memoryUsage.rss() / 1e6).toFixed(0));
  }
  console.log(`| ${name} | ${megabytes.join(" | ")} |`);
}
