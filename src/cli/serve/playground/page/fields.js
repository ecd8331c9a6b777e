// The fields beside an item's texts, and the settings, as descriptions of controls.
//
// A control has a `kind`, a `label`, and the `path` of its value. `fallback` is what holds where that is missing. A `whole` number
// may have a `blank`, which is what an empty box saves. `read` and `write` take the place of the path where one value is not enough.

import { ENTRY_EXTRAS } from "./blanks.js";
import { LORE_FIELDS, placeInCard } from "./items.js";
import { valueAt } from "./workspace.js";

const control = (kind) => (label, path, more) => ({ kind, label, path: [path].flat(), ...more });
const [flag, whole, text, lines] = ["flag", "whole", "text", "lines"].map(control);
const choice = (label, path, options, more) => control("choice")(label, path, { options, fallback: options[0][0], ...more });
const several = (label, path, options) => control("several")(label, path, { options });
const same = (...values) => values.map((value) => [value, value || "(none)"]);

export const TURN_TYPES = same("normal", "regenerate", "swipe", "continue", "impersonate", "quiet");
const ROLES = same("system", "user", "assistant");
const ROLE_NUMBERS = ROLES.map(([name], number) => [number, name]);
const OVERRIDE = [[null, "As the settings say"], [true, "Yes"], [false, "No"]];
const PROCESSING = same("", "merge", "merge_tools", "semi", "semi_tools", "strict", "strict_tools", "single");
const OPTIONAL = { blank: null };
const SIGNED = { least: -Infinity };

function ofPrompt(item, prompt) {
  const depth = Number(prompt.injection_position) === 1 ? (prompt.injection_depth ?? 4) : null;
  const place = (value) => (value === null ? [[["injection_position"], 0]] : [[["injection_position"], 1], [["injection_depth"], value]]);
  const isCustom = !item.isBuiltIn && depth === null;
  return [
    [
      text("Name", "name", { id: "name" }),
      choice("Role", "role", ROLES, { id: "role", fallback: "" }),
      whole("Depth", [], { ...OPTIONAL, id: "depth", read: () => depth, write: place }),
      isCustom && flag("Send its text", [], { read: () => prompt.system_prompt === false, write: (isSent) => [[["system_prompt"], !isSent]] }),
    ],
    [
      whole("Order at its depth", "injection_order", { fallback: 100 }),
      ["main", "jailbreak"].includes(item.id) && flag("A card cannot replace it", "forbid_overrides"),
      several("Only for", "injection_trigger", TURN_TYPES),
    ],
  ];
}

const POSITIONS = ["Before the character", "After the character", "Above the note", "Below the note", "By depth", "Before the examples", "After the examples", "In an outlet"];
const FURTHER_TEXTS = [
  ["matchPersonaDescription", "persona"], ["matchCharacterDescription", "description"], ["matchCharacterPersonality", "personality"],
  ["matchCharacterDepthPrompt", "depth prompt"], ["matchScenario", "scenario"], ["matchCreatorNotes", "creator’s notes"],
];
const FOREIGN = {
  novelAi: [whole("Order", ["contextConfig", "budgetPriority"], { ...SIGNED, fallback: 0 })],
  agnai: [whole("Order", "weight", SIGNED)],
  risu: [whole("Order", "insertorder", SIGNED), flag("Always active", "alwaysActive"), flag("Use the secondary keys", "selective"), whole("Chance in 100", "activationPercent", { ...OPTIONAL, most: 100 })],
};

function ofEntry({ list: { format } }, entry) {
  const name = text("Name", LORE_FIELDS[format].name, { id: "name" });
  if (format in FOREIGN) return [[name, ...FOREIGN[format]], []];
  const isOfCard = format === "card";
  const at = (inBook) => (isOfCard ? ["extensions", ENTRY_EXTRAS.find(([known]) => known === inBook)[1]] : [inBook]);
  const isAfter = isOfCard ? entry.position !== "before_char" : entry.position === "after_char";
  const given = valueAt(entry, at("position"));
  const position = given != null && Number.isFinite(Number(given)) ? Number(given) : Number(isAfter);
  const place = (value) => [[at("position"), value], ...(isOfCard ? [[["position"], value === 0 ? "before_char" : "after_char"]] : [])];
  const filter = (member) => (value) => [[["characterFilter"], { isExclude: false, names: [], tags: [], ...entry.characterFilter, [member]: value }]];
  return [
    [
      name,
      flag("Always active", "constant"),
      whole("Order", isOfCard ? "insertion_order" : "order", { ...SIGNED, fallback: 100 }),
      choice("Position", [], [...POSITIONS.entries()], { read: () => position, write: place }),
      position === 4 && whole("Depth", at("depth"), { fallback: 4 }),
      position === 4 && choice("Role", at("role"), ROLE_NUMBERS),
      position === 7 && text("Outlet", at("outletName")),
    ],
    [
      flag("Use the secondary keys", "selective"),
      choice("Of those must match", at("selectiveLogic"), [...["Any", "Not all", "None", "All"].entries()]),
      whole("Scan depth", at("scanDepth"), OPTIONAL),
      choice("Match case", at("caseSensitive"), OVERRIDE),
      choice("Match whole words", at("matchWholeWords"), OVERRIDE),
      ...FURTHER_TEXTS.map(([member, what]) => flag(`Scan the ${what}`, at(member))),
      flag("Use its chance", at("useProbability"), { fallback: isOfCard }),
      whole("Chance in 100", at("probability"), { fallback: 100, most: 100 }),
      text("Groups", at("group")),
      flag("Win its group by order", at("groupOverride")),
      whole("Weight in its group", at("groupWeight"), { fallback: 100 }),
      choice("Score its keys", at("useGroupScoring"), OVERRIDE),
      flag("Other lore cannot set it off", at("excludeRecursion")),
      flag("It sets off no other lore", at("preventRecursion")),
      whole("Wait for recursion level", at("delayUntilRecursion"), { blank: 0, read: () => Number(valueAt(entry, at("delayUntilRecursion"))) || null }),
      whole("Sticky", at("sticky"), OPTIONAL),
      whole("Cooldown", at("cooldown"), OPTIONAL),
      whole("Delay", at("delay"), OPTIONAL),
      flag("Ignore the lore budget", at("ignoreBudget")),
      several("Only for", at("triggers"), TURN_TYPES),
      !isOfCard && lines("Only for the characters", ["characterFilter", "names"], { write: filter("names") }),
      !isOfCard && lines("Only for the tags", ["characterFilter", "tags"], { write: filter("tags") }),
      !isOfCard && flag("For all but those", ["characterFilter", "isExclude"], { write: filter("isExclude") }),
    ],
  ];
}

const OF_SCRIPT = [
  [text("Name", "scriptName", { id: "name" }), flag("Change what is sent", "promptOnly"), flag("Change what is shown", "markdownOnly")],
  [
    several("Apply to", "placement", [[1, "the user"], [2, "the character"], [3, "the narrator"], [5, "lore"], [6, "reasoning"]]),
    whole("Least depth", "minDepth", { ...OPTIONAL, least: -1 }),
    whole("Greatest depth", "maxDepth", OPTIONAL),
    choice("Macros in the pattern", "substituteRegex", [...["Stay as typed", "Run", "Run, and match literally"].entries()]),
  ],
];

function ofPreset(preset) {
  const source = preset.chat_completion_source ?? "openai";
  const sources = same("openai", "claude", "openrouter", "makersuite", "vertexai", "deepseek", "mistralai", "cohere", "azure_openai", "custom");
  return [
    [
      whole("Context, in tokens", "openai_max_context", { fallback: 4095 }),
      whole("Reply, in tokens", "openai_max_tokens", { fallback: 300 }),
      choice("Source", "chat_completion_source", sources),
      ["openai", "azure_openai", "custom"].includes(source) && text("Model", `${source}_model`),
      choice("Names", "names_behavior", [[0, "In groups"], [-1, "Never"], [1, "As a field"], [2, "In the text"]]),
      flag("Squash system messages", "squash_system_messages"),
      choice("Post-processing", "custom_prompt_post_processing", PROCESSING),
      flag("Continue by prefill", "continue_prefill"),
      choice("Before a continuation", "continue_postfix", [[" ", "A space"], ["", "Nothing"], ["\n", "A line break"], ["\n\n", "A blank line"]]),
    ],
    [],
  ];
}

function ofCard(card) {
  const at = (...path) => placeInCard(card, ["extensions", ...path]);
  const ofDepthPrompt = [whole("Depth of the depth prompt", at("depth_prompt", "depth"), { fallback: 4 }), choice("Its role", at("depth_prompt", "role"), ROLES)];
  return [[...ofDepthPrompt, text("Linked lorebook", at("world"))], []];
}

/** The controls that are always shown for an item, and the others. Their paths start at `own`, which is its JSON. */
export function controlsOf(item, own) {
  const ofOptions = item.slot[0] === "preset" ? ofPreset : ofCard;
  const make = { prompt: () => ofPrompt(item, own), lore: () => ofEntry(item, own), script: () => OF_SCRIPT, options: () => ofOptions(own) }[item.kind];
  return make && own ? make().map((controls) => controls.filter(Boolean)) : [[], []];
}

const count = (label, name, fallback) => whole(label, name, { blank: undefined, hint: fallback });
const onByDefault = (label, name) => flag(label, name, { fallback: true });

/** Each heading, and its controls. */
export const SETTINGS = [
  ["Size", [
    onByDefault("Fit the token budget", "budget"),
    count("Context, in tokens", "openai_max_context", "preset’s"),
    count("Reply, in tokens", "openai_max_tokens", "preset’s"),
    choice("Tokenizer", "tokenizer", same("auto", "cl100k_base", "o200k_base")),
    flag("Examples before history", "pin_examples"),
  ]],
  ["The author’s note and the persona", [
    choice("The note goes", "note_position", [[1, "By depth"], [0, "After main"], [2, "Before main"]]),
    count("Its depth", "note_depth", 4),
    choice("Its role", "note_role", ROLE_NUMBERS),
    count("Its interval", "note_interval", 1),
    choice("The persona goes", "persona_description_position", [[0, "At its marker"], [2, "Above the note"], [3, "Below the note"], [4, "By depth"], [9, "Nowhere"]]),
    count("The persona’s depth", "persona_description_depth", 2),
    choice("The persona’s role", "persona_description_role", ROLE_NUMBERS),
  ]],
  ["Lore", [
    count("Messages to scan", "world_info_depth", 2),
    onByDefault("Scan the names", "world_info_include_names"),
    flag("Scan the note", "allowWIScan"),
    flag("Keys match case", "world_info_case_sensitive"),
    onByDefault("Keys match whole words", "world_info_match_whole_words"),
    onByDefault("Lore sets off lore", "world_info_recursive"),
    count("Most rounds", "world_info_max_recursion_steps", "any"),
    count("Fewest active", "world_info_min_activations", 0),
    count("Deepest scan for those", "world_info_min_activations_depth_max", "any"),
    flag("Score groups", "world_info_use_group_scoring"),
    choice("The card’s lore is tried", "world_info_character_strategy", [[1, "First"], [2, "Last"], [0, "Among the rest"]]),
    count("Percent of the budget", "world_info_budget", 25),
    count("Most tokens", "world_info_budget_cap", "any"),
    onByDefault("Use the card’s lore", "card_lorebook"),
    lines("The character’s tags", "character_tags"),
  ]],
  ["Messages", [
    flag("Chat text runs macros", "history_macros"),
    onByDefault("Use the card’s scripts", "card_scripts"),
    onByDefault("Use the preset’s scripts", "preset_scripts"),
    choice("Post-processing", "custom_prompt_post_processing", [[null, "The preset’s"], ...PROCESSING]),
    text("The reply starts with", "user_prompt_bias"),
    flag("Send earlier reasoning", ["reasoning", "add_to_prompts"]),
    count("Of how many messages", ["reasoning", "max_additions"], 1),
  ]],
];
