// The first column: the files, the list of what is in them, and the rest of the conversation.

import { add, startFile } from "./authoring.js";
import { NEW_FILE } from "./blanks.js";
import { TURN_TYPES } from "./fields.js";
import { keyOf, textOf } from "./items.js";
import { goToItem, showChosenRow, showRow } from "./navigation.js";
import { change, choose, chosenItem, downloadFile, flip, move, removeFile, state, update } from "./session.js";
import { Link, Select, TextArea, counted, html, inStretches, memo, number, once } from "./ui.js";
import { Settings } from "./view-settings.js";
import { filesOf, isSafe } from "./workspace.js";

const ADDITIONS = { prompt: "Add a prompt", lore: "Add an entry", script: "Add a script", greeting: "Add a greeting" };

function Files() {
  const row = ({ label, file, slot }) => html`<li>
    <span title=${file.name}><span class="faint">${label}:</span> ${file.name}</span>
    ${!isSafe(state.work, file) && html`<em class="edited" title="It has changes that have not been downloaded">edited</em>`}
    <${Link} aria-label="Download ${file.name}" onClick=${() => downloadFile(slot)}>Download<//>
    <${Link} aria-label="Remove ${file.name}" onClick=${once(() => removeFile(slot))}>Remove<//>
  </li>`;
  const starter = ([member, [word]]) => html`<${Link} aria-label="Start a ${word}" onClick=${once(() => startFile(member))}>${word}<//>`;
  return html`<section aria-label="Files">
    <h2>Files</h2>
    <ul id="files" data-empty="No files are open.">${filesOf(state.work).map(row)}</ul>
    <p><span class="source">Start a</span>${Object.entries(NEW_FILE).map(starter)}</p>
  </section>`;
}

/** A click chooses a row, and a second one goes on to its text. */
const Row = memo(({ id, name, isOn, isChosen, isStop, remark }) => html`<div role="listitem" class="row ${isChosen ? "chosen" : ""} ${isOn === false ? "off" : ""}" data-key=${id}>
  ${isOn !== undefined && html`<input type="checkbox" checked=${isOn} aria-label="Switch ${name}" tabindex=${isStop ? 0 : -1} onChange=${() => flip(id)} />`}
  <button type="button" aria-current=${isChosen} tabindex=${isStop ? 0 : -1} onClick=${() => (isChosen ? goToItem(state.items.get(id)) : choose(id))}>${name}</button>
  ${remark && html`<small>${remark}</small>`}
</div>`);

/** The list is one stop for the Tab key. The arrows, Home and End go through it, and with Alt the arrows move a prompt. */
function onListKey(event) {
  const rows = () => [...event.currentTarget.querySelectorAll(".row")];
  const [row, step] = [event.target.closest(".row"), { ArrowUp: -1, ArrowDown: 1, Home: -Infinity, End: Infinity }[event.key]];
  if (!row || !step) return;
  event.preventDefault();
  let next = rows()[Math.min(Math.max(rows().indexOf(row) + step, 0), rows().length - 1)];
  if (event.altKey && Number.isFinite(step)) {
    move(row.dataset.key, step);
    next = rows().find((other) => other.dataset.key === row.dataset.key);
  }
  (next.querySelector(event.target.localName) ?? next.querySelector("button")).focus();
  showRow(next.dataset.key);
}

function onSearch({ target }) {
  update({ search: target.value });
  if (target.value === "") showChosenRow();
}

/** By the key of an item, the tokens of the parts that it makes, or else what became of it. */
function remarksOn({ parts, result }) {
  const remarks = new Map(result.left_out?.map((source) => [keyOf(source), source.is_cut ? "cut" : "not sent"]));
  const tokens = new Map();
  for (const { sources, tokens: count } of parts?.values() ?? []) {
    for (const source of sources) remarks.set(keyOf(source), "sent");
    // The other sources of a prompt are what it prints.
    const key = (sources.length === 1 || sources[0]?.kind === "prompt") && keyOf(sources[0]);
    if (key) tokens.set(key, (tokens.get(key) ?? 0) + count);
  }
  for (const source of result.changed?.flatMap((variable) => variable.set_by) ?? []) remarks.set(keyOf(source), "sets variables");
  for (const [key, count] of tokens) remarks.set(key, number(count));
  return remarks;
}

/** It shows one group, or what a search finds in all of them. */
function List() {
  const { work, items, lists, search } = state;
  const [chosen, groups] = [chosenItem(), [...new Set([...items.values(), ...lists].map((item) => item.group))]];
  const group = [state.group, chosen?.group, groups[0]].find((name) => groups.includes(name));
  const wanted = search.trim().toLowerCase();
  const matches = (item) => [item.name, ...item.texts.map((text) => textOf(work, item, text))].some((text) => text.toLowerCase().includes(wanted));
  const shown = [...items.values()].filter(wanted ? matches : (item) => item.group === group);
  const stop = shown.includes(chosen) ? chosen : shown[0];
  const [remarks, list] = [remarksOn(state), lists.find((known) => known.group === group)];
  function row(item) {
    const remark = wanted && item.kind !== "prompt" ? item.group : (remarks.get(item.key) ?? (item.isMarker && "marker"));
    return html`<${Row} key=${item.key} id=${item.key} name=${item.name} isOn=${item.toggle?.isOn} isChosen=${item === chosen} isStop=${item === stop} remark=${remark} />`;
  }
  return html`<section class="grow" aria-label="What is in the files">
    <div class="line">
      <${Select} id="group" aria-label="What the list shows" value=${group} options=${groups.map((name) => [name, name])} onChoice=${(group) => update({ group, search: "" })} />
      <input id="search" class="wide" type="search" placeholder="Search all" aria-label="Search names and texts" autocomplete="off" value=${search} onInput=${onSearch} />
    </div>
    <div id="items" role="list" data-empty=${wanted ? "Nothing matches." : "There are none yet."} onKeyDown=${onListKey}>${inStretches(shown.map(row))}</div>
    <p class="faint">
      ${list && html`<${Link} onClick=${() => add(list)}>${ADDITIONS[list.kind]}<//>`}${counted(shown.length, "item")}. The numbers are tokens.
    </p>
  </section>`;
}

function Field({ id, label, rows = 2, hint }) {
  return html`<label class="field">${label}<${TextArea} id=${id} rows=${rows} placeholder=${hint} value=${state.work[id]} onText=${(text) => change({ [id]: text }, "typing")} /></label>`;
}

function Conversation() {
  const { work, items } = state;
  const alternates = [...items.values()].filter((item) => item.kind === "card" && item.name.startsWith("alternate_greetings"));
  const greetings = [["", "None"], ["0", "The first"], ...alternates.map((_, at) => [String(at + 1), `Alternate ${at + 1}`])];
  const isPrompt = work.mode === "prompt";
  const variables = html`<${Field} id="variables" label="Variables, as a JSON object" rows=${isPrompt ? 3 : 10} hint='Such as {"hp": 42}' />`;
  const more = html`<details>
    <summary>Variables, persona, note</summary>
    ${variables}
    <${Field} id="persona" label="Persona" />
    <${Field} id="note" label="Author’s note" />
  </details>
  <${Settings} text=${work.settings} chat=${work.chat} />`;
  return html`<section id="conversation" aria-label="The conversation">
    ${work.mode !== "code" && html`<div class="line">
      <label class="wide">User <input id="user" placeholder="User" autocomplete="off" value=${work.user} onInput=${(event) => change({ user: event.target.value }, "typing")} /></label>
      ${isPrompt && work.card && !work.chat && html`<label>Greeting <${Select} id="greeting" value=${work.greeting} options=${greetings} onChoice=${(greeting) => change({ greeting }, "choosing a greeting")} /></label>`}
      ${isPrompt && html`<label>Turn <${Select} id="type" value=${work.type} options=${TURN_TYPES} onChoice=${(type) => change({ type }, "choosing a turn")} /></label>`}
    </div>`}
    ${isPrompt && html`<${Field} id="input" label="The user’s next message" />`}
    ${isPrompt && work.type === "quiet" && html`<${Field} id="quiet" label="What the quiet turn asks" />`}
    ${isPrompt ? more : variables}
  </section>`;
}

export function Inputs() {
  return html`<div class="column" id="inputs" tabindex="-1"><${Files} />${state.work.mode === "prompt" && (state.items.size > 0 || state.lists.length > 0) && html`<${List} />`}<${Conversation} /></div>`;
}
