// The things in a workspace's files that can be chosen and edited: prompts, fields, lore entries, scripts and messages.
//
// An item has a `key` that its source in an explanation has too, the `slot` of its file, and `texts`. Each of those has a
// `path` in the file, and the `fields` by which the server's problems name it. `toggle` is its switch, if it has one.

import { fileIn, isChatFile, jsonOf, valueAt } from "./workspace.js";

const FORMATS = ["new_chat_prompt", "new_example_chat_prompt", "personality_format", "scenario_format", "wi_format", "send_if_empty", "assistant_prefill",
  "assistant_impersonation", "impersonation_prompt", "continue_nudge_prompt", "new_group_chat_prompt", "group_nudge_prompt"];
const CARD_FIELDS = ["description", "personality", "scenario", "mes_example", "system_prompt", "post_history_instructions", "creator_notes", "name", "character_version", "first_mes"];
const OLD_NAMES = { name: "char_name", creator_notes: "creatorcomment", description: "char_persona", scenario: "world_scenario", mes_example: "example_dialogue", first_mes: "char_greeting" };
const MARKERS = new Set(["charDescription", "charPersonality", "scenario", "personaDescription", "dialogueExamples", "chatHistory", "worldInfoBefore", "worldInfoAfter"]);

export const keyOf = ({ kind, file = "", id, name }) => `${kind}:${file}:${id ?? name}`;

const list = (value) => (Array.isArray(value) ? value : []);
const named = (name, fallback) => (typeof name === "string" && name.trim() ? name : fallback);
/** The server cuts names short. */
const cut = (name, length) => (name.length > length ? [...name].slice(0, length).join("") : name);
const field = (kind, group, slot, name, path) => ({ kind, key: keyOf({ kind, name }), name, group, slot, texts: [{ label: "Text", path, fields: [name] }] });

function* prompts(json) {
  const body = json.prompts ? [] : ["data"];
  const { prompts, prompt_order: orders } = valueAt(json, body);
  const inForce = orders.findIndex((order) => Number(order?.character_id) === 100001);
  const isFlat = orders.some((order) => order?.identifier !== undefined);
  const order = [...body, "prompt_order", ...(isFlat ? [] : [inForce < 0 ? orders.length - 1 : inForce, "order"])];
  const places = new Map(prompts.map((prompt, at) => [String(prompt?.identifier), at]).reverse());
  const [entries, seen] = [list(valueAt(json, order)), new Set()];
  const switchedOn = new Set(entries.filter((entry) => entry?.enabled).map((entry) => String(entry.identifier)));
  for (const [place, entry] of entries.entries()) {
    const id = String(entry?.identifier);
    const path = places.has(id) && [...body, "prompts", places.get(id)];
    // Of the entries for one prompt, the first that is on counts.
    if (!entry || seen.has(id) || Boolean(entry.enabled) !== switchedOn.has(id)) continue;
    seen.add(id);
    const [prompt, isMarker] = [prompts[places.get(id)], MARKERS.has(id)];
    const name = named(prompt?.name, id);
    const texts = path && (!isMarker || prompt.content) ? [{ label: "Text", path: [...path, "content"], fields: [cut(name, 200)] }] : [];
    const toggle = { path: [...order, place, "enabled"], isOn: Boolean(entry.enabled) };
    yield { kind: "prompt", key: keyOf({ kind: "prompt", id }), id, name, group: "Prompts", slot: ["preset"], path, isMarker, order, place, texts, toggle };
  }
}

/** What each format calls the fields of a lore entry. An entry is on unless `off` is set, or else unless `on` is false. */
const LORE_FIELDS = {
  book: { name: "comment", content: "content", keys: "key", secondary: "keysecondary", off: "disable" },
  card: { name: "comment", content: "content", keys: "keys", secondary: "secondary_keys", on: "enabled" },
  novelAi: { name: "displayName", content: "text", keys: "keys", on: "enabled", isForeign: true },
  agnai: { name: "name", content: "entry", keys: "keywords", on: "enabled", isForeign: true },
  risu: { name: "comment", content: "content", keys: "key", secondary: "secondkey", isForeign: true },
};

function foreignFields(json) {
  if ("lorebookVersion" in json) return LORE_FIELDS.novelAi;
  if (json.kind === "memory") return LORE_FIELDS.agnai;
  return json.type === "risu" ? LORE_FIELDS.risu : null;
}

function* entries(json, path, about) {
  const all = valueAt(json, path) ?? {};
  const foreign = about.file === "card" ? null : foreignFields(json);
  const ownId = (entry) => entry?.id ?? entry?.uid;
  const taken = new Set(list(all).map(ownId).filter((id) => id != null).map(String));
  for (const [step, entry] of Array.isArray(all) ? all.entries() : Object.entries(all)) {
    if (typeof entry !== "object" || !entry) continue;
    const fields = foreign ?? LORE_FIELDS[about.file === "card" || ("keys" in entry && !("key" in entry)) ? "card" : "book"];
    const hasIds = Array.isArray(all) && !foreign;
    let id = String(hasIds ? (ownId(entry) ?? step) : step);
    while (hasIds && ownId(entry) == null && taken.has(id)) id += "+";
    const name = named(entry[fields.name], String(list(entry[fields.keys])[0] ?? `entry ${id}`));
    const keys = (label, member) => {
      const isList = typeof entry[member] !== "string";
      return { label: label + (isList ? ", one on a line" : ", with commas between"), path: [...path, step, member], isList, fields: [`${cut(name, 100)}, a key`, cut(name, 200)] };
    };
    const texts = [{ label: "Content", path: [...path, step, fields.content], fields: [cut(name, 200)] }, keys("Keys", fields.keys)];
    if (fields.secondary) texts.push(keys("Secondary keys", fields.secondary));
    const isOn = fields.off ? !entry[fields.off] : Boolean(entry[fields.on] ?? fields.isForeign);
    const toggle = (fields.off ?? fields.on) && { path: [...path, step, fields.off ?? fields.on], isOn, isInverted: Boolean(fields.off) };
    yield { kind: "lore", key: keyOf({ kind: "lore", file: about.file, id }), name, group: about.group, slot: about.slot, texts, toggle };
  }
}

/** `paths` lead to the scripts of one file, and `first` is how many the request has before them. */
function* scripts(json, paths, about, first = 0) {
  for (const [at, path] of paths.entries()) {
    const script = valueAt(json, path) ?? {};
    const [id, name] = [String(script.id || first + at), named(script.scriptName, `script ${first + at + 1}`)];
    const text = (label, member) => ({ label, path: [...path, member], fields: [`${cut(name, 100)}, ${member}`, cut(name, 200)] });
    const texts = [text("Replacement", "replaceString"), text("Pattern", "findRegex"), { ...text("Strings to trim, one on a line", "trimStrings"), isList: true }];
    const toggle = { path: [...path, "disabled"], isOn: !script.disabled, isInverted: true };
    yield { kind: "script", key: keyOf({ kind: "script", file: about.file, id }), name, group: "Regex scripts", slot: about.slot, texts, toggle };
  }
}

const pathsIn = (json, path) => list(valueAt(json, path)).map((_, at) => [...path, at]);

function* ofPreset(json) {
  yield* prompts(json);
  for (const name of FORMATS) yield field("preset", "The preset’s other texts", ["preset"], name, [name]);
  yield* scripts(json, pathsIn(json, ["extensions", "regex_scripts"]), { file: "preset", slot: ["preset"] });
}

function* ofCard(json) {
  const layers = json.spec ? [["data"], []] : [[]];
  const where = (...paths) => paths.flatMap((path) => layers.map((layer) => [...layer, ...path])).find((path) => valueAt(json, path) != null) ?? [...layers[0], ...paths[0]];
  const text = (name, path) => field("card", "The card’s texts", ["card"], name, path);
  for (const name of CARD_FIELDS) yield text(name, where([name], [OLD_NAMES[name] ?? name]));
  const alternates = where(["alternate_greetings"]);
  const paths = typeof valueAt(json, alternates) === "string" ? [alternates] : pathsIn(json, alternates);
  for (const [at, path] of paths.entries()) yield text(`alternate_greetings[${at}]`, path);
  yield text("depth_prompt", where(["extensions", "depth_prompt", "prompt"]));
  yield* entries(json, [...where(["character_book"]), "entries"], { file: "card", slot: ["card"], group: "The card’s lore" });
  yield* scripts(json, pathsIn(json, where(["extensions", "regex_scripts"])), { file: "card", slot: ["card"] });
}

/** The chat's own note counts unless `hasNote` says that the user has typed one. */
function* ofChat(file, hasNote) {
  const [member, notePath] = [isChatFile(file) ? "mes" : "content", [0, "chat_metadata", "note_prompt"]];
  if (!hasNote && valueAt(jsonOf(file), notePath) != null) yield { ...field("note", "The chat", ["chat"], "note_prompt", notePath), name: "Author’s note" };
  const shown = [...jsonOf(file).entries()].filter(([, line]) => member === "content" || ("mes" in line && !line.is_system));
  for (const [index, [at, line]] of shown.entries()) {
    const item = field("history", "The chat", ["chat"], `history[${index}]`, [at, member]);
    const name = `Message ${index + 1}, ${named(line.name, line.role ?? "unnamed")}`;
    yield { ...item, name, texts: typeof line[member] === "string" ? item.texts : [] };
  }
}

function* all(work) {
  if (work.preset) yield* ofPreset(jsonOf(work.preset));
  if (work.card) yield* ofCard(jsonOf(work.card));
  for (const [at, file] of work.lorebooks.entries()) {
    const inData = Array.isArray(jsonOf(file).data) ? ["data"] : ["data", "entries"];
    yield* entries(jsonOf(file), jsonOf(file).entries ? ["entries"] : inData, { file: at, slot: ["lorebooks", at], group: `Lore: ${file.name}` });
  }
  let count = 0;
  for (const [at, file] of work.scripts.entries()) {
    const paths = Array.isArray(jsonOf(file)) ? pathsIn(jsonOf(file), []) : [[]];
    yield* scripts(jsonOf(file), paths, { file: 0, slot: ["scripts", at] }, count);
    count += paths.length;
  }
  if (work.chat) yield* ofChat(work.chat, work.note !== "");
}

/** Every item, by its key. */
export const itemsOf = (work) => new Map([...all(work)].map((item) => [item.key, item]));

/** One of an item's texts, as an editor shows it. */
export function textOf(work, item, { path, isList }) {
  const value = valueAt(jsonOf(fileIn(work, item.slot)), path);
  const text = isList ? list(value).join("\n") : String(value ?? "");
  return text.includes("\r") ? text.replace(/\r\n?/g, "\n") : text;
}

/** Where a problem is in `text`. The server may have seen the text stripped, or only one line of it. */
export function spanIn(text, { span, excerpt }) {
  const start = text.indexOf(excerpt, span[0]);
  return start < 0 ? null : [start, start + span[1] - span[0]];
}

/** The item that a problem is in, which of its texts, and where. Names can repeat, so the likest text wins. */
export function placeOf(problem, work, items) {
  const places = [];
  for (const item of items.values()) {
    for (const [index, about] of item.texts.entries()) {
      const text = about.fields.includes(problem.field) ? textOf(work, item, about) : null;
      if (text === null) continue;
      const span = spanIn(text, problem);
      places.push({ item, index, span, distance: span ? Math.abs(text.length - problem.length) + span[0] - problem.span[0] : Number.MAX_VALUE });
    }
  }
  return places.sort((a, b) => a.distance - b.distance)[0];
}
