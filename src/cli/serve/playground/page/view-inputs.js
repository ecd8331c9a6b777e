// The first column: the files, the list of what is in them, and the rest of the conversation.

import { download } from "./files.js";
import { keyOf, textOf } from "./items.js";
import { change, choose, flip, move, removeFile, state, update } from "./session.js";
import { Fold, Select, TextArea, counted, html, memo, number } from "./ui.js";

function Files() {
  const { work } = state;
  const several = (member, label) => work[member].map((file, at) => [label, file, [member, at]]);
  const all = [["Preset", work.preset, ["preset"]], ["Card", work.card, ["card"]], ...several("lorebooks", "Lorebook"), ...several("scripts", "Scripts"), ["Chat", work.chat, ["chat"]]];
  const row = ([label, file, slot]) => html`<li>
    <span><span class="faint">${label}:</span> ${file.name}</span>
    ${label !== "Chat" && html`<button type="button" class="link" aria-label="Download ${file.name}" onClick=${() => download(file)}>Download</button>`}
    <button type="button" class="link" aria-label="Remove ${file.name}" onClick=${() => removeFile(slot)}>Remove</button>
  </li>`;
  const empty = "Open or drop a preset, a card, lorebooks, regex scripts or a chat. Or choose an example as the workspace.";
  return html`<section aria-label="Files"><h2>Files</h2><ul id="files" data-empty=${empty}>${all.filter(([, file]) => file).map(row)}</ul></section>`;
}

const Row = memo(({ id, name, isOn, isChosen, isStop, tokens }) => html`<li class="${isChosen ? "chosen" : ""} ${isOn === false ? "off" : ""}" data-key=${id}>
  ${isOn !== undefined && html`<input type="checkbox" checked=${isOn} aria-label="Switch ${name}" tabindex=${isStop ? 0 : -1} onChange=${() => flip(id)} />`}
  <button type="button" aria-current=${isChosen} tabindex=${isStop ? 0 : -1} onClick=${() => choose(id)}>${name}</button>
  ${tokens && html`<small>${number(tokens)}</small>`}
</li>`);

/** The list is one stop for the Tab key. The arrows go through it, and with Alt they move a prompt. */
function onListKey(event) {
  const [row, step] = [event.target.closest("li"), { ArrowUp: -1, ArrowDown: 1 }[event.key]];
  if (!row || !step) return;
  event.preventDefault();
  if (event.altKey) return move(row.dataset.key, step);
  const next = step < 0 ? row.previousElementSibling : row.nextElementSibling;
  (next?.querySelector(event.target.localName) ?? next?.querySelector("button"))?.focus();
}

function List() {
  const { work, items, search, parts } = state;
  const groups = [...new Set([...items.values()].map((item) => item.group))];
  const group = [state.group, items.get(work.chosen)?.group, groups[0]].find((name) => groups.includes(name));
  const wanted = search.trim().toLowerCase();
  const matches = (item) => [item.name, ...item.texts.map((text) => textOf(work, item, text))].some((text) => text.toLowerCase().includes(wanted));
  const shown = [...items.values()].filter((item) => item.group === group && (!wanted || item.key === work.chosen || matches(item)));
  const stop = shown.find((item) => item.key === work.chosen) ?? shown[0];
  const tokens = new Map([...(parts?.values() ?? [])].filter((part) => part.sources.length === 1).map((part) => [keyOf(part.sources[0]), part.tokens]));
  const row = (item) => html`<${Row} key=${item.key} id=${item.key} name=${item.name} isOn=${item.toggle?.isOn} isChosen=${item.key === work.chosen} isStop=${item === stop} tokens=${tokens.get(item.key)} />`;
  return html`<section class="grow" aria-label="What is in the files">
    <div class="line">
      <label>Show <${Select} id="group" value=${group} options=${groups.map((name) => [name, name])} onChoice=${(group) => update({ group })} /></label>
      <input id="search" class="wide" type="search" placeholder="Search" aria-label="Search names and texts" autocomplete="off" value=${search} onInput=${(event) => update({ search: event.target.value })} />
    </div>
    <ul id="items" data-empty=" Nothing matches." onKeyDown=${onListKey}>${shown.map(row)}</ul>
    <p class="faint">${counted(shown.length, "item")}, with the tokens of each that is sent. Alt+↑ and Alt+↓ move a prompt.</p>
  </section>`;
}

function Field({ id, label, rows = 2, hint }) {
  return html`<label class="field">${label}<${TextArea} id=${id} rows=${rows} placeholder=${hint} value=${state.work[id]} onText=${(text) => change({ [id]: text })} /></label>`;
}

function Conversation() {
  const { work, items } = state;
  const alternates = [...items.values()].filter((item) => item.kind === "card" && item.name.startsWith("alternate_greetings"));
  const greetings = [["", "None"], ["0", "The first"], ...alternates.map((_, at) => [String(at + 1), `Alternate ${at + 1}`])];
  const isPrompt = work.mode === "prompt";
  const more = () => html`
    <${Field} id="persona" label="Persona" />
    <${Field} id="note" label="Author’s note" />
    <${Field} id="settings" label="Settings, as a JSON object" hint='{"budget": true, "world_info_depth": 4}' />`;
  return html`<section id="conversation" aria-label="The conversation">
    ${work.mode !== "code" && html`<div class="line">
      <label class="wide">User <input id="user" placeholder="User" autocomplete="off" value=${work.user} onInput=${(event) => change({ user: event.target.value })} /></label>
      ${isPrompt && work.card && !work.chat && html`<label>Greeting <${Select} id="greeting" value=${work.greeting} options=${greetings} onChoice=${(greeting) => change({ greeting })} /></label>`}
    </div>`}
    ${isPrompt && html`<${Field} id="input" label="The user’s next message" />`}
    <${Field} id="variables" label="Variables, as a JSON object" rows=${isPrompt ? 2 : 10} hint='{"hp": 42}' />
    ${isPrompt && html`<${Fold} title="Persona, note and settings" content=${more} />`}
  </section>`;
}

export function Inputs() {
  return html`<div class="column"><${Files} />${state.work.mode === "prompt" && state.items.size > 0 && html`<${List} />`}<${Conversation} /></div>`;
}
