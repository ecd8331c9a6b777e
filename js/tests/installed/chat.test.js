import assert from "node:assert/strict";
import { test } from "node:test";
import { runInNewContext } from "node:vm";

import { Card, Chat, Engine, Lorebook, Preset, RegexScripts } from "hognose";

import { example } from "./support.js";

const SETTINGS = { seed: 1, now: "2026-01-02T03:04:05Z" };
const engine = new Engine({ ...SETTINGS, tokenCounter: (text) => text.split(" ").length });
const parsed = (name) => JSON.parse(example(name));
const said = (response) => response.messages.map((message) => message.content).join("\n");

function files(read = example) {
  const lorebooks = [new Lorebook(read("lorebook.json"))];
  const parts = { card: new Card(read("card.json")), user: "Mara", lorebooks, regexScripts: [new RegexScripts(read("regex.json"))] };
  return { preset: new Preset(read("preset.json")), parts };
}

/** Makes so many objects that the module lets all others go. */
function evictAll() {
  for (let at = 0; at < 5000; at++) engine.compile(String(at));
}

test("files give the prompt of a JSON request, in each form that they come in", () => {
  const history = parsed("history.json");
  const lists = { lorebooks: [parsed("lorebook.json")], regex_scripts: [parsed("regex.json")].flat() };
  const request = { preset: parsed("preset.json"), card: parsed("card.json"), ...lists, user: "Mara", history, input: "Is the lamp lit?" };
  const { messages } = JSON.parse(engine.handle(JSON.stringify(request)));
  const saved = (name) => `\ufeff${example(name).toString().replaceAll("\n", "\r\n")}`;
  const forms = [example, parsed, saved, (name) => Uint8Array.from(example(name)).buffer, (name) => Buffer.from(saved(name), "utf16le")];
  for (const read of forms) {
    const { preset, parts } = files(read);
    assert.deepEqual(engine.prompt(preset, new Chat({ ...parts, history, input: "Is the lamp lit?" })).messages, messages);
  }
  assert.match(said({ messages }), /whale oil/);
});

test("a wrong file or part is an error that names it", () => {
  assert.throws(() => new Preset("examples/preset.json"), { message: /not its path/ });
  assert.throws(() => new Card(example("card.json").subarray(0, 50)), { kind: "RequestError" });
  assert.throws(() => new Chat({ card: parsed("card.json") }), { message: /must be a Card/ });
  assert.throws(() => new Chat({ histroy: [] }), { message: /histroy/ });
  for (const wrong of [Promise.resolve(example("chat.jsonl")), new Blob([example("chat.jsonl")]), new Chat()]) {
    for (const read of [() => new Chat(wrong), () => new Lorebook(wrong), () => engine.check(wrong)]) assert.throws(read, { kind: "RequestError" });
  }
});

test("a chat follows the switches of its books, and a copy is switched apart", () => {
  const { preset, parts } = files();
  const chat = new Chat({ ...parts, input: "Is the lamp lit?" });
  const [book] = parts.lorebooks;
  const copy = book.copy();
  for (const { id } of book.entries()) book.switch(id, false);
  assert.doesNotMatch(said(engine.prompt(preset, chat)), /whale oil/);
  assert.match(said(engine.prompt(preset, chat.replace({ lorebooks: [copy] }))), /whale oil/);
});

test("a conversation is the same if the module lets go of everything between its calls", () => {
  function converse(between) {
    const { preset, parts } = files();
    preset.switch("Style: lush", true);
    const group = { members: [parts.card, new Card({ name: "Tom", description: "A pilot." })], speaker: 1 };
    let chat = new Chat({ ...parts, greeting: 0, settings: { chat_id: "first night" } });
    const seen = [];
    for (const turn of [{ input: "Is the lamp lit?" }, { type: "swipe" }, { type: "continue" }, { input: "And you?", group }, { input: "Good." }]) {
      chat = chat.replace(turn);
      between();
      const response = engine.prompt(preset, chat, { mood: "wary" });
      between();
      chat = chat.next(engine, preset, response, `Reply ${seen.length}.`, "Thinking.");
      between();
      seen.push([response, chat.history, chat.variables, chat.toFile(), engine.display(preset, chat), preset.prompts()]);
    }
    return seen;
  }
  assert.deepEqual(converse(evictAll), converse(() => {}));
});

test("a script's Unicode properties match what they do in JavaScript", () => {
  const content = "Māra, 港 and Ωμέγα: 42 ٣ 😀 𠀀!";
  const preset = new Preset(example("preset.json"));
  for (const property of ["p{L}", "P{L}", "p{Lu}", "p{Script=Han}", "p{Nd}", "p{Emoji_Presentation}"]) {
    const regexScripts = [new RegexScripts({ findRegex: `/\\${property}/gu`, replaceString: "_", placement: [1] })];
    const { stored_input } = engine.prompt(preset, new Chat({ regexScripts, input: content }));
    assert.equal(stored_input, content.replace(new RegExp(`\\${property}`, "gu"), "_"));
  }
});

test("a prompt that might not fit needs a counter or the tokenizers", async () => {
  const { preset, parts } = files();
  const history = Array.from({ length: 200 }, (_, at) => ({ role: "user", content: `The lamp was lit on night ${at}.` }));
  const chat = new Chat({ ...parts, history, settings: { openai_max_context: 1500 } });
  const plain = new Engine(SETTINGS);
  assert.throws(() => plain.prompt(preset, chat), { message: /import "hognose\/tokenizers"/ });
  assert.ok(engine.prompt(preset, chat).cut.messages > 0);
  await import("hognose/tokenizers");
  assert.ok(plain.prompt(preset, chat).cut.messages > 0);
});

test("settings from another realm add up, also when the chat is made again", () => {
  const { preset, parts } = files();
  const reasoning = (members) => ({ settings: runInNewContext(`({ reasoning: ${members} })`) });
  const chat = new Chat({ ...parts, ...reasoning("{ auto_parse: true }") }).replace(reasoning("{ prefix: '<t>', suffix: '</t>' }"));
  evictAll();
  assert.equal(engine.reply(preset, chat, "<t>Hm.</t>Yes.").stored_reply.content, "Yes.");
});

test("a variable that is not data does not lose a turn", () => {
  const { preset, parts } = files();
  const chat = new Chat({ ...parts, input: "Hello." });
  const { variables } = chat.next(engine, preset, engine.prompt(preset, chat, { user: { hp: 3, save() {} } }), "Good evening.");
  assert.deepEqual(variables.user, { hp: 3, save: null });
});
