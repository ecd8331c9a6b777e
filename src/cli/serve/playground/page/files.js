// Opening the user's files, and giving them back.

import { itemsIn } from "./json-text.js";
import { repacked } from "./packing.js";
import { ask } from "./server.js";
import { fileIn, isChatFile, slotFor, withFile } from "./workspace.js";

const KINDS = { preset: "the preset", card: "the card", chat: "the chat", lorebooks: "a lorebook", scripts: "regex scripts", variables: "the variables", code: "a snippet", template: "a template" };

function inBase64(file) {
  return new Promise((resolve, reject) => {
    const reader = Object.assign(new FileReader(), { onload: () => resolve(reader.result.split(",").at(-1)), onerror: () => reject(reader.error) });
    reader.readAsDataURL(file);
  });
}

/** In base64, a file of this size fills the server's default limit for a request. */
const MOST_BYTES = 48 * 1024 * 1024;

/** The server says what a file is, and gives its text. A card's is its JSON, whatever it came in. */
export async function identify(file) {
  if (file.size > MOST_BYTES) throw new Error("it is larger than 48 MiB, which is the most that the page opens");
  const encoded = file.size ? await inBase64(file) : "";
  const { kind, text, is_packed: isPacked, error } = await ask(JSON.stringify({ action: "identify", name: file.name, file: encoded }));
  if (error) throw new Error(error);
  // Any text could be a template, and any JSON object the variables.
  const isGuess = kind === "template" || kind === "variables";
  return { kind, name: file.name, text, what: KINDS[kind], picture: isPacked ? encoded : "", isGuess };
}

/** The members of the workspace that change when such a file is opened. */
export function opened(work, { kind, name, text, picture = "" }) {
  const isTemplate = !["prompt", "code"].includes(work.mode);
  if (kind === "variables") return { variables: text };
  if (kind === "code") return { code: text, mode: "code" };
  if (kind === "template") return { template: text, mode: isTemplate ? work.mode : "standard" };
  const mode = isTemplate && ["card", "chat"].includes(kind) ? work.mode : "prompt";
  return { ...withFile(work, slotFor(work, kind, name), { name, text }), mode, ...(kind === "card" && { greeting: "0", picture }) };
}

/** A chat file is kept as a list with a line for each item, and goes back as JSON Lines. */
function savedForm(work, slot) {
  const file = fileIn(work, slot);
  const named = (extension) => file.name.replace(/(\.\w+)?$/, extension);
  if (slot[0] === "card" && work.picture) return [repacked(work.picture, file.text), file.name];
  if (slot[0] !== "chat" || !isChatFile(file)) return [[file.text], named(".json")];
  return [itemsIn(file.text).map((line) => `${line.replace(/[\r\n]\s*/g, "")}\n`), named(".jsonl")];
}

export function download(work, slot) {
  const [parts, name] = savedForm(work, slot);
  const href = URL.createObjectURL(new Blob(parts, { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
