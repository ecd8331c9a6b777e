// A small chat backend: each line that you type becomes the prompt that SillyTavern would send.
// `docs/javascript.md` says how to install the package and run this.
//
//     backend.ts              prints each prompt, and asks no model
//     backend.ts URL MODEL    asks an API like OpenAI's, whose URL ends in /v1. It sends OPENAI_API_KEY if that is set
//
// The lines /swipe and /continue ask for another version of the last reply, and for more of it.

import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

import { Card, Chat, Engine, HognoseError, Lorebook, type Message, Preset, RegexScripts } from "hognose";
import "hognose/tokenizers";

type Model = (messages: Message[]) => Promise<string>;

function read(name: string): Uint8Array {
  return readFileSync(new URL(name, import.meta.url));
}

// The files are read once, and serve every conversation.
const engine = new Engine();
const preset = new Preset(read("preset.json"));
const setup = new Chat({
  card: new Card(read("card.json")),
  lorebooks: [new Lorebook(read("lorebook.json"))],
  regexScripts: [new RegexScripts(read("regex.json"))],
  greeting: 0,
});

/** Gives the next chat. All that a backend has to store of it is `toFile()`. */
async function takeTurn(before: Chat, line: string, model: Model): Promise<Chat> {
  let chat: Chat;
  if (line === "/swipe") chat = before.replace({ type: "swipe" });
  else if (line === "/continue") chat = before.replace({ type: "continue" });
  else chat = before.replace({ input: line });
  const prompt = engine.prompt(preset, chat);
  return chat.next(engine, preset, prompt, await model(prompt.messages));
}

async function show(messages: Message[]): Promise<string> {
  for (const { role, content } of messages) console.log(`  ${role}: ${content}`);
  return "(A model's reply would be here.)";
}

async function ask(url: string, model: string, messages: Message[]): Promise<string> {
  const headers = new Headers({ "content-type": "application/json" });
  if (process.env.OPENAI_API_KEY) headers.set("authorization", `Bearer ${process.env.OPENAI_API_KEY}`);
  const response = await fetch(`${url}/chat/completions`, { method: "POST", headers, body: JSON.stringify({ model, messages }) });
  if (!response.ok) throw new Error(`${url} answered ${response.status}: ${await response.text()}`);
  const { choices } = (await response.json()) as { choices: { message: { content: string | null } }[] };
  return choices[0].message.content ?? "";
}

async function main(parameters: string[]): Promise<void> {
  if (parameters.length !== 0 && parameters.length !== 2) throw new Error("give no arguments, or a URL and a model");
  const model: Model = parameters.length === 2 ? (messages) => ask(parameters[0], parameters[1], messages) : show;
  let chat = setup.replace({ user: "Mara" });
  for await (const line of createInterface({ input: process.stdin })) {
    try {
      chat = await takeTurn(chat, line.trim(), model);
      console.log(chat.history.at(-1)?.content);
    } catch (error) {
      if (!(error instanceof HognoseError)) throw error;
      console.error(error.message);
    }
  }
}

await main(process.argv.slice(2));
