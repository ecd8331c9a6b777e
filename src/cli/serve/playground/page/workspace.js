// A workspace is plain data that is never changed in place. A file in it is `{name, text}`, and its text is JSON.

import { withSwapped, withValue } from "./json-text.js";

export const EMPTY = {
  mode: "prompt",
  code: "",
  template: "",
  preset: null,
  card: null,
  chat: null,
  lorebooks: [],
  scripts: [],
  user: "",
  persona: "",
  note: "",
  input: "",
  greeting: "0",
  variables: "",
  settings: "",
  seed: 1,
  chosen: "",
};

const MARKERS = ["worldInfoBefore", "personaDescription", "charDescription", "charPersonality", "scenario", "worldInfoAfter", "dialogueExamples", "chatHistory"];
/** What stands in for a preset until one is opened. */
const BARE_PRESET = JSON.stringify({ prompts: [], prompt_order: ["main", ...MARKERS, "jailbreak"].map((identifier) => ({ identifier, enabled: true })) });

const parsed = new WeakMap();

export function jsonOf(file) {
  if (!parsed.has(file)) parsed.set(file, JSON.parse(file.text));
  return parsed.get(file);
}

export const valueAt = (json, path) => path.reduce((value, step) => value?.[step], json);

/** A copy of `json` with `value` at `path`, which shares all that is not on the way. */
function copyWith(json, [step, ...rest], value) {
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

export const isChatFile = (file) => !jsonOf(file).some((line) => "role" in line);

/** The body of a request to the server. The files go in as they are, which spares writing a large one again. */
export function requestBody(work, action) {
  const { mode, variables, settings, seed, note } = work;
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
  const isNeeded = ([name, text]) => text && (mode === "prompt" || ["card", "user", "persona"].includes(name));
  const members = Object.entries(texts).filter(isNeeded).map(([name, text]) => `"${name}":${text}`);
  return `{"request":{${members}},${JSON.stringify({ action, mode, source, variables, settings, seed, note }).slice(1)}`;
}
