// The things in a workspace's files that can be chosen and edited: prompts, fields, lore entries, scripts and messages.
//
// An item has a `key` that its source in an explanation has too, the `slot` of its file, and `texts`. Each of those has a
// `path` in the file, and the `fields` by which the server's problems name it. `toggle` is its switch, if it has one. An item
// that can be copied and deleted has its own `path`, and the `list` that it is in.
//
// A list is a place where items can be added. It has their `kind` and `group`, and its own `slot` and `path`.

import { fileIn, isChatFile, jsonOf, valueAt, MARKERS as MARKER_NAMES } from "./workspace.js";

const FORMATS = ["new_chat_prompt", "new_example_chat_prompt", "personality_format", "scenario_format", "wi_format", "send_if_empty", "assistant_prefill",
  "assistant_impersonation", "impersonation_prompt", "continue_nudge_prompt", "new_group_chat_prompt", "group_nudge_prompt"];
const CARD_FIELDS = ["description", "personality", "scenario", "mes_example", "system_prompt", "post_history_instructions", "creator_notes", "name", "character_version", "first_mes"];
const OLD_NAMES = { name: "char_name", creator_notes: "creatorcomment", description: "char_persona", scenario: "world_scenario", mes_example: "example_dialogue", first_mes: "char_greeting" };
const MARKERS = new Set(MARKER_NAMES);
const BUILT_IN = new Set([...MARKERS, "main", "nsfw", "jailbreak", "enhanceDefinitions"]);

export const keyOf = ({ kind, file = "", id, name }) => `${kind}:${file}:${id ?? name}`;

const list = (value) => (Array.isArray(value) ? value : []);
const named = (name, fallback) => (typeof name === "string" && name.trim() ? name : fallback);
/** The server cuts names short. */
const cut = (name, length) => (name.length > length ? [...name].slice(0, length).join("") : name);
const field = (kind, group, slot, name, path) => ({ kind, key: keyOf({ kind, name }), name, group, slot, texts: [{ label: "Text", path, fields: [name] }] });

function promptList(json) {
  const body = json.prompts ? [] : ["data"];
  const orders = valueAt(json, [...body, "prompt_order"]);
  const inForce = orders.findIndex((order) => Number(order?.character_id) === 100001);
  const isFlat = orders.length === 0 || orders.some((order) => order?.identifier !== undefined);
  const everyOrder = isFlat ? [[...body, "prompt_order"]] : orders.map((_, at) => [...body, "prompt_order", at, "order"]);
  return { kind: "prompt", group: "Prompts", slot: ["preset"], path: [...body, "prompts"], order: everyOrder.at(inForce), everyOrder };
}

function* prompts(json, within) {
  const [prompts, { order }] = [valueAt(json, within.path), within];
  const places = new Map(prompts.map((prompt, at) => [String(prompt?.identifier), at]).reverse());
  const [entries, seen] = [list(valueAt(json, order)), new Set()];
  const switchedOn = new Set(entries.filter((entry) => entry?.enabled).map((entry) => String(entry.identifier)));
  function item(id, group) {
    seen.add(id);
    const [prompt, isMarker, path] = [prompts[places.get(id)], MARKERS.has(id), places.has(id) && [...within.path, places.get(id)]];
    const name = named(prompt?.name, id);
    const texts = path && (!isMarker || prompt.content) ? [{ label: "Text", path: [...path, "content"], fields: [cut(name, 200)] }] : [];
    return { kind: "prompt", key: keyOf({ kind: "prompt", id }), id, name, group, slot: ["preset"], list: within, path, isMarker, isBuiltIn: BUILT_IN.has(id), order, texts };
  }
  for (const [place, entry] of entries.entries()) {
    const id = String(entry?.identifier);
    // Of the entries for one prompt, the first that is on counts.
    if (!entry || seen.has(id) || Boolean(entry.enabled) !== switchedOn.has(id)) continue;
    yield { ...item(id, within.group), place, toggle: { path: [...order, place, "enabled"], isOn: Boolean(entry.enabled) } };
  }
  for (const prompt of prompts) {
    if (prompt?.identifier != null && !seen.has(String(prompt.identifier))) yield item(String(prompt.identifier), "Prompts outside the order");
  }
}

/** What each format calls the fields of a lore entry. An entry is on unless `off` is set, or else unless `on` is false. */
export const LORE_FIELDS = {
  book: { name: "comment", content: "content", keys: "key", secondary: "keysecondary", off: "disable" },
  card: { name: "comment", content: "content", keys: "keys", secondary: "secondary_keys", on: "enabled" },
  novelAi: { name: "displayName", content: "text", keys: "keys", on: "enabled", isForeign: true },
  agnai: { name: "name", content: "entry", keys: "keywords", on: "enabled", isForeign: true },
  risu: { name: "comment", content: "content", keys: "key", secondary: "secondkey", isForeign: true },
};

function lorebookList(file, at) {
  const json = jsonOf(file);
  const path = json.entries ? ["entries"] : Array.isArray(json.data) ? ["data"] : ["data", "entries"];
  const isOfCard = Object.values(valueAt(json, path) ?? {}).some((entry) => entry?.keys !== undefined && entry.key === undefined);
  const foreign = ("lorebookVersion" in json && "novelAi") || (json.kind === "memory" && "agnai") || (json.type === "risu" && "risu");
  return { kind: "lore", group: `Lore: ${file.name}`, slot: ["lorebooks", at], path, file: at, format: foreign || (isOfCard ? "card" : "book") };
}

function* entries(json, about) {
  const { path } = about;
  const [all, fields] = [valueAt(json, path) ?? {}, LORE_FIELDS[about.format]];
  const foreign = fields.isForeign;
  const ownId = (entry) => entry?.id ?? entry?.uid;
  const taken = new Set(list(all).map(ownId).filter((id) => id != null).map(String));
  for (const [step, entry] of Array.isArray(all) ? all.entries() : Object.entries(all)) {
    if (typeof entry !== "object" || !entry) continue;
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
    yield { kind: "lore", key: keyOf({ kind: "lore", file: about.file, id }), name, group: about.group, slot: about.slot, list: about, path: [...path, step], texts, toggle };
  }
}

/** `numbering` goes on through the files whose scripts the request sends as one list. */
function* scripts(json, about, numbering = { count: 0, ids: new Set() }) {
  const isLone = about.path.length === 0 && !Array.isArray(json);
  for (const path of isLone ? [[]] : pathsIn(json, about.path)) {
    const [script, place] = [valueAt(json, path) ?? {}, numbering.count++];
    const own = String(script.id ?? "") || String(place);
    const id = numbering.ids.has(own) ? `${own}#${place}` : own;
    numbering.ids.add(own);
    const name = named(script.scriptName, `script ${place + 1}`);
    const text = (label, member, isList) => ({ label, path: [...path, member], isList, fields: [`${cut(name, 100)}, ${member}`, cut(name, 200)] });
    const texts = [text("Replacement", "replaceString"), text("Pattern", "findRegex"), text("Texts to trim, one on a line", "trimStrings", true)];
    const toggle = { path: [...path, "disabled"], isOn: !script.disabled, isInverted: true };
    yield { kind: "script", key: keyOf({ kind: "script", file: about.file, id }), name, group: about.group, slot: about.slot, list: about, path, texts, toggle };
  }
}

const pathsIn = (json, path) => list(valueAt(json, path)).map((_, at) => [...path, at]);
const options = (kind, group) => ({ kind: "options", key: `options:${kind}`, name: "Options", group, slot: [kind], texts: [] });

/** Where a card has the first of these paths that it has, or else where the first belongs. */
export function placeInCard(json, ...paths) {
  const layers = json.spec ? [["data"], []] : [[]];
  const places = paths.flatMap((path) => layers.map((layer) => [...layer, ...path]));
  return places.find((path) => valueAt(json, path) != null) ?? places[0];
}

/** A card of V2 or V3 repeats some texts at its top, for older programs. */
function cardText(json, name, path) {
  const item = field("card", "The card’s texts", ["card"], name, path);
  const copies = path[0] === "data" ? [path.slice(1), ...(name === "creator_notes" ? [["creatorcomment"]] : [])] : [];
  return { ...item, texts: [{ ...item.texts[0], copies: copies.filter((copy) => typeof valueAt(json, copy) === "string") }] };
}

function* cardTexts(json, greetings) {
  for (const name of CARD_FIELDS) yield cardText(json, name, placeInCard(json, [name], [OLD_NAMES[name] ?? name]));
  const paths = typeof valueAt(json, greetings.path) === "string" ? [greetings.path] : pathsIn(json, greetings.path);
  for (const [at, path] of paths.entries()) yield { ...cardText(json, `alternate_greetings[${at}]`, path), list: greetings, path };
  yield cardText(json, "depth_prompt", placeInCard(json, ["extensions", "depth_prompt", "prompt"]));
  yield options("card", greetings.group);
}

/** Every list, in the order of the menu. */
export function listsOf(work) {
  const lists = [];
  if (work.preset) {
    lists.push(promptList(jsonOf(work.preset)));
    lists.push({ kind: "script", group: "The preset’s scripts", slot: ["preset"], path: ["extensions", "regex_scripts"], file: "preset" });
  }
  if (work.card) {
    const where = (...path) => placeInCard(jsonOf(work.card), path);
    lists.push({ kind: "greeting", group: "The card’s texts", slot: ["card"], path: where("alternate_greetings") });
    lists.push({ kind: "lore", group: "The card’s lore", slot: ["card"], path: [...where("character_book"), "entries"], file: "card", format: "card" });
    lists.push({ kind: "script", group: "The card’s scripts", slot: ["card"], path: where("extensions", "regex_scripts"), file: "card" });
  }
  lists.push(...work.lorebooks.map(lorebookList));
  lists.push(...work.scripts.map((file, at) => ({ kind: "script", group: `Scripts: ${file.name}`, slot: ["scripts", at], path: [], file: 0 })));
  return lists;
}

/** The chat's own note counts unless `hasNote` says that the user has typed one. */
function* ofChat(file, hasNote) {
  const [member, notePath] = [isChatFile(file) ? "mes" : "content", [0, "chat_metadata", "note_prompt"]];
  if (!hasNote && valueAt(jsonOf(file), notePath) != null) yield { ...field("note", "The chat", ["chat"], "note_prompt", notePath), name: "Author’s note" };
  const shown = [...jsonOf(file).entries()].filter(([, line]) => member === "content" || ("mes" in line && !line.is_system));
  for (const [index, [at, line]] of shown.entries()) {
    const isOfChub = typeof line.mes?.message === "string";
    const item = field("history", "The chat", ["chat"], `history[${index}]`, isOfChub ? [at, member, "message"] : [at, member]);
    const name = `Message ${index + 1}, ${named(line.name, line.role ?? "unnamed")}`;
    yield { ...item, name, texts: isOfChub || typeof line[member] === "string" ? item.texts : [] };
  }
}

function* all(work) {
  const numbering = { count: 0, ids: new Set() };
  for (const about of listsOf(work)) {
    const json = jsonOf(fileIn(work, about.slot));
    if (about.kind === "greeting") yield* cardTexts(json, about);
    else if (about.kind === "lore") yield* entries(json, about);
    else if (about.kind === "script") yield* scripts(json, about, about.file === 0 ? numbering : undefined);
    else {
      const group = "The preset’s other fields";
      yield* prompts(json, about);
      yield options("preset", group);
      for (const name of FORMATS) yield field("preset", group, ["preset"], name, [name]);
    }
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
