// A workspace is plain data that is never changed in place. A file in it is `{name, text}`, and its text is JSON.

import { withSwapped, withValue } from "./json-text.js";

export const EMPTY = {
  mode: "prompt",
  code: "",
  template: "",
  preset: null,
  card: null,
  /** The PNG or the archive that the card came in, in base64. */
  picture: "",
  chat: null,
  lorebooks: [],
  scripts: [],
  user: "",
  persona: "",
  note: "",
  input: "",
  type: "normal",
  quiet: "",
  greeting: "0",
  variables: "",
  settings: "",
  seed: 1,
  chosen: "",
  /** The fingerprints of the texts that have been opened or downloaded, which the user therefore has. */
  safe: [],
};

export const MARKERS = ["worldInfoBefore", "personaDescription", "charDescription", "charPersonality", "scenario", "worldInfoAfter", "dialogueExamples", "chatHistory"];
/** What stands in for a preset until one is opened. */
const BARE_PRESET = JSON.stringify({ prompts: [], prompt_order: ["main", ...MARKERS, "jailbreak"].map((identifier) => ({ identifier, enabled: true })) });

const parsed = new WeakMap();

export function jsonOf(file) {
  if (!parsed.has(file)) parsed.set(file, JSON.parse(file.text));
  return parsed.get(file);
}

export const valueAt = (json, path) => path.reduce((value, step) => value?.[step], json);

/** A copy of `json` with `value` at `path`, which shares all that is not on the way. */
export function copyWith(json, [step, ...rest], value) {
  if (step === undefined) return value;
  const inner = copyWith(json?.[step], rest, value);
  if (Array.isArray(json) && typeof step === "number") return json.with(step, inner);
  const isObject = typeof json === "object" && !Array.isArray(json);
  return { ...(isObject && json), [step]: inner };
}

/** The file with `value` at `path`. Its JSON is changed in step, which spares parsing a large file at each key. */
export function edited(file, [path, value]) {
  const next = { name: file.name, text: withValue(file.text, path, value) };
  parsed.set(next, copyWith(jsonOf(file), path, value));
  return next;
}

/** The file with two items of the list at `path` in each other's place. */
export const swapped = (file, path, places) => ({ name: file.name, text: withSwapped(file.text, path, places) });

/** A slot is the name of a member of the workspace, and for a list of files also an index. */
export const fileIn = valueAt;

/** The members that change if `file` goes in `slot`. Without a file, the slot is emptied. */
export function withFile(work, [member, index], file) {
  return { [member]: index === undefined ? file : work[member].toSpliced(index, 1, ...(file ? [file] : [])) };
}

/** Where a file that has just been opened goes. It replaces one of its kind, or in a list one of its name. */
export function slotFor(work, kind, name) {
  if (!Array.isArray(work[kind])) return [kind];
  const known = work[kind].findIndex((file) => file.name === name);
  return [kind, known < 0 ? work[kind].length : known];
}

/** Every open file, with its slot and the word for its kind. */
export function filesOf(work) {
  const several = (member, label) => work[member].map((file, at) => ({ label, file, slot: [member, at] }));
  const one = (member, label) => (work[member] ? [{ label, file: work[member], slot: [member] }] : []);
  return [...one("preset", "Preset"), ...one("card", "Card"), ...several("lorebooks", "Lorebook"), ...several("scripts", "Scripts"), ...one("chat", "Chat")];
}

const MOST_SAFE = 200;
const fingerprints = new WeakMap();

/** The length of its text, and two 32-bit hashes of that. */
function fingerprintOf(file) {
  if (!fingerprints.has(file)) {
    let [first, second] = [0x811c9dc5, 0];
    for (let at = 0; at < file.text.length; at++) {
      first = Math.imul(first ^ file.text.charCodeAt(at), 0x01000193);
      second = (Math.imul(second, 65599) + file.text.charCodeAt(at)) | 0;
    }
    fingerprints.set(file, `${file.text.length}:${first}:${second}`);
  }
  return fingerprints.get(file);
}

/** Whether the user has this file as it is now. Its length settles that for most keystrokes. */
export const isSafe = (work, file) => work.safe.some((known) => known.startsWith(`${file.text.length}:`) && known === fingerprintOf(file));

export const withSafe = (work, files) => ({ safe: [...new Set([...work.safe, ...files.map(fingerprintOf)])].slice(-MOST_SAFE) });

export const isChatFile = (file) => !jsonOf(file).some((line) => "role" in line);

/** The body of a request to the server. The files go in as they are, which spares writing a large one again. */
export function requestBody(work, action) {
  const { mode, variables, settings, seed, note, type, quiet } = work;
  const source = mode === "code" ? work.code : work.template;
  const texts = {
    preset: work.preset?.text ?? BARE_PRESET,
    card: work.card?.text,
    lorebooks: `[${work.lorebooks.map((file) => file.text)}]`,
    regex_scripts: JSON.stringify(work.scripts.flatMap(jsonOf)),
    [work.chat && isChatFile(work.chat) ? "chat" : "history"]: work.chat?.text,
  };
  const hasGreeting = work.card && !work.chat && work.greeting !== "";
  const given = { user: work.user, persona: work.persona, input: work.input, greeting: hasGreeting ? Number(work.greeting) : "" };
  for (const [name, value] of Object.entries(given)) if (value !== "") texts[name] = JSON.stringify(value);
  const isNeeded = ([name, text]) => text && (mode === "prompt" || ["card", "user", "persona", "chat", "history"].includes(name));
  const members = Object.entries(texts).filter(isNeeded).map(([name, text]) => `"${name}":${text}`);
  return `{"request":{${members}},${JSON.stringify({ action, mode, source, variables, settings, seed, note, type, quiet }).slice(1)}`;
}
