// Opening the user's files, and giving them back.

import { ask } from "./server.js";
import { isChatFile, slotFor, withFile } from "./workspace.js";

const KINDS = { preset: "the preset", card: "the card", chat: "the chat", lorebooks: "a lorebook", scripts: "regex scripts", variables: "the variables", code: "a snippet", template: "a template" };

function inBase64(file) {
  return new Promise((resolve, reject) => {
    const reader = Object.assign(new FileReader(), { onload: () => resolve(reader.result.split(",").at(-1)), onerror: () => reject(reader.error) });
    reader.readAsDataURL(file);
  });
}

/** The server says what a file is, and gives its text. A card's is its JSON, whatever it came in. */
export async function identify(file) {
  const { kind, text, error } = await ask(JSON.stringify({ action: "identify", name: file.name, file: file.size ? await inBase64(file) : "" }));
  if (error) throw new Error(error);
  return { kind, name: file.name, text, what: KINDS[kind] };
}

/** The members of the workspace that change when such a file is opened. */
export function opened(work, { kind, name, text }) {
  if (kind === "variables") return { variables: text };
  if (kind === "code") return { code: text, mode: "code" };
  if (kind === "template") return { template: text, mode: work.mode === "smarttavern" ? work.mode : "sillytavern" };
  const isForTemplate = kind === "card" && work.mode !== "code" && work.template !== "";
  return { ...withFile(work, slotFor(work, kind, name), { name, text }), mode: isForTemplate ? work.mode : "prompt", ...(kind === "card" && { greeting: "0" }) };
}

/** A chat file is kept as a list with a line for each item, and goes back as JSON Lines. */
export function download(file, [member]) {
  const isLines = member === "chat" && isChatFile(file);
  const [text, extension] = isLines ? [`${file.text.slice(1, -1).replaceAll(",\n", "\n")}\n`, ".jsonl"] : [file.text, ".json"];
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: file.name.replace(/(\.\w+)?$/, extension) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
