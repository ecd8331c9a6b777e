// The second column: the text that is being edited, and the problems.

import { keyOf, spanIn, textOf } from "./items.js";
import { goToPart, goToProblem } from "./navigation.js";
import { change, chosenItem, edit, move, problems, state } from "./session.js";
import { Link, Notes, Select, TextArea, counted, html } from "./ui.js";
import { jsonOf, valueAt } from "./workspace.js";

const MOST_MARKS = 200;

/** A text area, over a copy of its text in which the problems are underlined. */
function Marked({ id, label, value, marks, onText }) {
  const parts = [];
  let done = 0;
  for (const { span: [start, end], severity } of marks.slice(0, MOST_MARKS).sort((a, b) => a.span[0] - b.span[0])) {
    if (start < done) continue;
    parts.push(value.slice(done, start), html`<mark class=${severity}>${value.slice(start, end) || " "}</mark>`);
    done = Math.max(end, start + 1);
  }
  const follow = (marks) => marks && (marks.scrollTop = marks.nextElementSibling?.scrollTop ?? 0);
  return html`<div class="editor">
    <pre class="marks" aria-hidden="true" inert ref=${parts.length > 0 ? follow : null}>${parts}${parts.length > 0 && `${value.slice(done)} \n`}</pre>
    <${TextArea} id=${id} aria-label=${label} value=${value} onText=${onText} onScroll=${({ target }) => follow(target.previousElementSibling)} />
  </div>`;
}

/** A problem is marked only while the text still has what it is about. */
function marksIn(text, isAbout) {
  const placed = problems().filter((problem) => problem.span && isAbout(problem));
  return placed.map((problem) => ({ ...problem, span: spanIn(text, problem) })).filter(({ span }) => span);
}

function Source() {
  const member = state.work.mode === "code" ? "code" : "template";
  const value = state.work[member];
  return html`<section class="grow" aria-label="Editor">
    <h2>Source <small>It runs as you type.</small></h2>
    <${Marked} id="source" label="Source" value=${value} marks=${marksIn(value, () => true)} onText=${(text) => change({ [member]: text })} />
  </section>`;
}

function PromptFields({ item }) {
  const prompt = item.path && valueAt(jsonOf(state.work.preset), item.path);
  const set = (members) => edit(item, ...Object.entries(members).map(([name, value]) => [[...item.path, name], value]));
  const depth = Number(prompt?.injection_position) === 1 ? (prompt.injection_depth ?? 4) : "";
  const setDepth = ({ target: { value } }) => set(value === "" ? { injection_position: 0 } : { injection_position: 1, injection_depth: Number(value) });
  const roles = [...new Set(["system", "user", "assistant", prompt?.role ?? ""])].map((role) => [role, role || "(none)"]);
  const isCustom = !item.isMarker && !["main", "nsfw", "jailbreak", "enhanceDefinitions"].includes(item.id);
  return html`<div class="line">
    ${prompt && html`
      <label class="wide">Name <input id="name" autocomplete="off" value=${prompt.name ?? ""} onInput=${(event) => set({ name: event.target.value })} /></label>
      <label>Role <${Select} id="role" value=${prompt.role ?? ""} options=${roles} onChoice=${(role) => set({ role })} /></label>
      <label>Depth <input id="depth" type="number" min="0" placeholder="none" autocomplete="off" value=${depth} onInput=${setDepth} /></label>
      ${isCustom && depth === "" && html`<label><input id="sent" type="checkbox" checked=${prompt.system_prompt === false} onChange=${(event) => set({ system_prompt: !event.target.checked })} /> Send its text</label>`}`}
    <button type="button" title="Alt+↑ in the list" onClick=${() => move(item.key, -1)}>Move up</button>
    <button type="button" title="Alt+↓ in the list" onClick=${() => move(item.key, 1)}>Move down</button>
  </div>`;
}

function Welcome() {
  return html`<section class="grow" aria-label="Editor">
    <h2>See what will be sent, and why</h2>
    <p>Open or drop a SillyTavern preset, a card, lorebooks, regex scripts or a chat. The prompt is built again as you type.</p>
    <p>Your work is kept in this browser, and nothing is kept on the server.</p>
    <p>Or start with <a href="#preset">an example preset</a>, <a href="#blocks">a template</a> or <a href="#snippet">a Python snippet</a>.</p>
  </section>`;
}

/** Where an item is in the prompt, or why it is not there. */
function Whereabouts({ item }) {
  const { result: { messages, left_out: leftOut, lore }, parts } = state;
  if (!messages) return null;
  const isIt = (source) => keyOf(source) === item.key;
  const part = [...parts.values()].find((part) => part.sources.some(isIt));
  if (part) return html`<${Link} onClick=${() => goToPart(part)}>Show in the prompt<//>`;
  const reason = item.toggle?.isOn === false ? "it is switched off" : (leftOut.find(isIt) ?? lore.find((entry) => isIt(entry) && !entry.active))?.reason;
  return reason && `Not sent: ${reason}.`;
}

function Item() {
  const item = chosenItem();
  if (!item) return html`<${Welcome} />`;
  const field = (about, index) => {
    const [id, value] = [`text-${index}`, textOf(state.work, item, about)];
    const onText = (text) => edit(item, [about.path, about.isList ? (text ? text.split("\n") : []) : text]);
    if (index > 0) return html`<label class="field">${about.label}<${TextArea} id=${id} rows="2" value=${value} onText=${onText} /></label>`;
    const marks = marksIn(value, (problem) => about.fields.includes(problem.field));
    return html`${item.texts.length > 1 && about.label}<${Marked} id=${id} label="${about.label} of ${item.name}" value=${value} marks=${marks} onText=${onText} />`;
  };
  const isUnset = item.kind === "preset" && valueAt(jsonOf(state.work.preset), item.texts[0].path) === undefined;
  const [first, ...others] = item.texts.map(field);
  return html`<section class="grow" aria-label="Editor" key=${item.key}>
    <h2 id="editor-title" tabindex="-1">${item.name} <small>${item.group}</small></h2>
    ${item.kind === "prompt" && html`<${PromptFields} item=${item} />`}
    ${item.isMarker && html`<p class="faint">This is a marker. It stands for text from the card, the lore or the chat.</p>`}
    ${isUnset && html`<p class="faint">The preset lacks this text, so SillyTavern’s default applies until you type one.</p>`}
    ${others}${first}
    <p id="whereabouts" class="faint"><${Whereabouts} item=${item} /></p>
  </section>`;
}

function showProblem(problem) {
  const { severity, message, help, field, line, column, count, excerpt, span, input } = problem;
  const place = input ? input[0].toUpperCase() + input.slice(1) : span && `${field ? `${field}, ` : ""}line ${line}, column ${column}`;
  return html`<li class=${severity}>
    ${place && html`<${Link} onClick=${() => goToProblem(problem)}>${place}<//>`}
    ${severity === "warning" && "Warning: "}${message}${count > 1 && ` (${count} times)`}
    ${field && excerpt && html`<code class="excerpt">${excerpt}</code>`}
    ${help && html`<span class="help">${help}</span>`}
  </li>`;
}

export function Editor() {
  const all = problems();
  return html`<div class="column" id="editing" tabindex="-1">
    ${state.work.mode === "prompt" ? html`<${Item} />` : html`<${Source} />`}
    <section id="findings" aria-label="Problems" tabindex="0">
      <h2>Problems <small role="status">${all.length > 0 && `${counted(all.length, "problem")}. F8 goes to the next.`}</small></h2>
      ${state.report.is_cut_short && html`<p>There are more problems than the check lists. Mend these, and the rest will appear.</p>`}
      <${Notes} id="problems" items=${all} view=${showProblem} />
    </section>
  </div>`;
}
