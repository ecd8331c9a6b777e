// Each example is a workspace of its own, so choosing one leaves the user's work as it is.

const file = (name, json) => ({ name, text: JSON.stringify(json, null, 2) });
const variables = '{\n  "user_name": "Mara",\n  "character_name": "Ilse",\n  "hp": 42,\n  "bag": ["rope", "lamp"]\n}';
const custom = (identifier, name, content, role = "system") => ({ identifier, name, role, system_prompt: false, content });

const prompts = [
  custom("dry", "Tone: dry", "{{.tone = dry}}"),
  custom("warm", "Tone: warm", "{{.tone = warm}}"),
  { identifier: "main", name: "Main", role: "system", system_prompt: true, content: "You are {{char}}. Answer {{user}} in a {{.tone}} voice." },
  { identifier: "worldInfoBefore", name: "Lore", marker: true },
  { identifier: "charDescription", name: "Description", marker: true },
  { identifier: "chatHistory", name: "Chat history", marker: true },
  custom("nudge", "Nudge", "{{if {{.hp < 50}}}}I am hurt.{{else}}I am well.{{/if}}", "user"),
];
const order = prompts.map(({ identifier }) => ({ identifier, enabled: identifier !== "warm" }));
const lore = (uid, comment, key, content) => ({ uid, comment, key, content, order: 100, position: 0 });

const ALL = {
  preset: {
    title: "A preset",
    preset: file("lighthouse.json", { prompts, prompt_order: [{ character_id: 100001, order }] }),
    card: file("ilse.json", { name: "Ilse", description: "{{char}} keeps the lighthouse, and trusts {{user}} a little.", first_mes: "Mind the third step, {{user}}." }),
    lorebooks: [file("island.json", { entries: { 0: lore(0, "The lamp", ["lamp"], "The lamp burns whale oil."), 1: lore(1, "The cellar", ["cellar"], "The cellar floods.") } })],
    user: "Mara",
    input: "Is the lamp lit?",
    variables: '{"hp": 42}',
    chosen: "prompt::main",
  },
  snippet: {
    title: "A snippet",
    mode: "code",
    variables,
    code: "vars['hp'] -= 15\nif vars['hp'] < 30:\n    setvar('state', 'hurt')\nresult = f\"{vars['user_name']} is at {vars['hp'] / 120:.0%}\"",
  },
  standard: {
    title: "A template",
    mode: "standard",
    variables,
    template: "{{user}} carries:\n{{#each thing in bag}}\n{{loop.index}}. {{thing}}\n{{/each}}\n{{#if hp < 50}}Rest.{{else}}Go on.{{/if}}",
  },
  template: {
    title: "A SmartTavern template",
    mode: "smarttavern",
    variables,
    template: "{{char}} hands {{user}} the {{getvar:bag[1]}}.{{setvar:mood:warm}}\nRoll: {{roll:2d6}}. {{python:'Rest.' if vars['hp'] < 50 else 'Go on.'}}",
  },
  blocks: {
    title: "Blocks and shorthands",
    mode: "sillytavern",
    variables,
    template: "{{.hp -= 5}}{{if {{.hp < 40}}}}\n  {{user}} limps in with {{.hp}} HP.\n{{else}}\n  {{user}} strides in.\n{{/if}}",
  },
  mistakes: {
    title: "Mistakes",
    mode: "smarttavern",
    variables,
    template: "{{chra}} counts {{python:vars['bag'][0]}}\nand splits it {{python:vars['hp'] // 0}} ways.",
  },
};

export const EXAMPLES = Object.fromEntries(Object.entries(ALL).map(([name, { title, ...work }]) => [name, { title, work }]));
