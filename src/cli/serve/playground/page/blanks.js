// What is new, with the fields and the defaults that SillyTavern's own files have.

import { MARKERS } from "./workspace.js";

/** `crypto.randomUUID` is missing on a page that comes over plain HTTP. */
export function newIdentifier() {
  const digits = Array.from(crypto.getRandomValues(new Uint8Array(30)), (byte) => (byte % 16).toString(16)).join("");
  return digits.replace(/(.{8})(.{4})(.{3})(.{3})(.{12})/, "$1-$2-4$3-8$4-$5");
}

export const newPrompt = () => ({
  identifier: newIdentifier(), name: "New prompt", system_prompt: false, marker: false, role: "system", content: "",
  injection_position: 0, injection_depth: 4, injection_order: 100, injection_trigger: [], forbid_overrides: false,
});

export const newScript = () => ({
  id: newIdentifier(), scriptName: "New script", findRegex: "", replaceString: "", trimStrings: [], placement: [2], disabled: false,
  markdownOnly: false, promptOnly: true, runOnEdit: true, substituteRegex: 0, minDepth: null, maxDepth: null,
});

/** The fields of an entry that a card keeps under `extensions`: the name in a lorebook, the one in a card, and the default. */
export const ENTRY_EXTRAS = [
  ["position", "position", 0], ["depth", "depth", 4], ["role", "role", 0], ["outletName", "outlet_name", ""],
  ["selectiveLogic", "selectiveLogic", 0], ["probability", "probability", 100], ["useProbability", "useProbability", true],
  ["scanDepth", "scan_depth", null], ["caseSensitive", "case_sensitive", null], ["matchWholeWords", "match_whole_words", null],
  ["group", "group", ""], ["groupOverride", "group_override", false], ["groupWeight", "group_weight", 100], ["useGroupScoring", "use_group_scoring", null],
  ["excludeRecursion", "exclude_recursion", false], ["preventRecursion", "prevent_recursion", false], ["delayUntilRecursion", "delay_until_recursion", 0],
  ["sticky", "sticky", null], ["cooldown", "cooldown", null], ["delay", "delay", null], ["ignoreBudget", "ignore_budget", false],
  ["matchPersonaDescription", "match_persona_description", false], ["matchCharacterDescription", "match_character_description", false],
  ["matchCharacterPersonality", "match_character_personality", false], ["matchCharacterDepthPrompt", "match_character_depth_prompt", false],
  ["matchScenario", "match_scenario", false], ["matchCreatorNotes", "match_creator_notes", false],
  ["triggers", "triggers", []], ["vectorized", "vectorized", false], ["automationId", "automation_id", ""],
];

const extras = (column) => Object.fromEntries(ENTRY_EXTRAS.map((row) => [row[column], row[2]]));

/** By the format of its book. */
export const NEW_ENTRY = {
  book: (uid) => ({
    uid, key: [], keysecondary: [], comment: "New entry", content: "", constant: false, selective: true, addMemo: true, order: 100,
    disable: false, ...extras(0), displayIndex: uid,
  }),
  card: (id) => ({
    id, keys: [], secondary_keys: [], comment: "New entry", content: "", constant: false, selective: true, insertion_order: 100,
    enabled: true, position: "before_char", use_regex: true, extensions: { ...extras(1), display_index: id },
  }),
  novelAi: () => ({ text: "", displayName: "New entry", keys: [], enabled: true, contextConfig: { budgetPriority: 400 } }),
  agnai: () => ({ name: "New entry", entry: "", keywords: [], priority: 0, weight: 0, enabled: true }),
  risu: () => ({ key: "", secondkey: "", insertorder: 100, comment: "New entry", content: "", mode: "normal", alwaysActive: false, selective: false }),
};

function preset() {
  const text = (identifier, name, content = "") => ({ identifier, name, system_prompt: true, role: "system", content });
  const names = ["Lore before", "Persona", "Description", "Personality", "Scenario", "Lore after", "Examples", "Chat history"];
  const markers = MARKERS.map((identifier, at) => ({ identifier, name: names[at], system_prompt: true, marker: true }));
  const prompts = [
    text("main", "Main prompt", "You are {{char}}, in a story that you write with {{user}}."),
    ...markers.slice(0, 5), text("enhanceDefinitions", "More definitions"), text("nsfw", "Auxiliary prompt"), ...markers.slice(5),
    text("jailbreak", "After the history"),
  ];
  const order = prompts.map(({ identifier }) => ({ identifier, enabled: identifier !== "enhanceDefinitions" }));
  return {
    temperature: 1, frequency_penalty: 0, presence_penalty: 0, top_p: 1, openai_max_context: 4095, openai_max_tokens: 300,
    names_behavior: 0, send_if_empty: "", impersonation_prompt: "[Write as {{user}}.]", new_chat_prompt: "[Start a new Chat]",
    new_group_chat_prompt: "[Start a new group chat. Group members: {{group}}]", new_example_chat_prompt: "[Example Chat]",
    continue_nudge_prompt: "[Continue your last message without repeating its original content.]", wi_format: "{0}",
    scenario_format: "{{scenario}}", personality_format: "{{personality}}", group_nudge_prompt: "[Write the next reply only as {{char}}.]",
    assistant_prefill: "", assistant_impersonation: "", squash_system_messages: false, continue_prefill: false, continue_postfix: " ",
    prompts, prompt_order: [100000, 100001].map((id) => ({ character_id: id, order })), extensions: {},
  };
}

function card() {
  const shared = { name: "New character", description: "", personality: "", scenario: "", first_mes: "", mes_example: "", tags: [] };
  const extensions = { talkativeness: "0.5", fav: false, world: "", depth_prompt: { prompt: "", depth: 4, role: "system" } };
  const own = { creator_notes: "", system_prompt: "", post_history_instructions: "", creator: "", character_version: "", alternate_greetings: [] };
  const data = { ...shared, ...own, group_only_greetings: [], extensions };
  return { ...shared, creatorcomment: "", avatar: "none", talkativeness: "0.5", fav: false, spec: "chara_card_v3", spec_version: "3.0", data };
}

/** By the member of the workspace: a word for it, and its JSON. */
export const NEW_FILE = {
  preset: ["preset", preset],
  card: ["card", card],
  lorebooks: ["lorebook", () => ({ entries: { 0: NEW_ENTRY.book(0) } })],
  scripts: ["script", newScript],
};
