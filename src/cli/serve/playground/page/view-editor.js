// The second column: the text that is being edited, and the problems.

import { spanIn, textOf } from "./items.js";
import { change, edit, goToProblem, move, problems, state } from "./session.js";
import { Notes, Select, TextArea, counted, html } from "./ui.js";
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
    <h2>Source <small>It runs as you type. Ctrl+Enter rolls again, and F8 goes to the next problem.</small></h2>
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
    <button type="button" onClick=${() => move(item.key, -1)}>Move up</button>
    <button type="button" onClick=${() => move(item.key, 1)}>Move down</button>
  </div>`;
}

function Item() {
  const item = state.items.get(state.work.chosen);
  if (!item) return html`<section class="grow" aria-label="Editor"><h2>Editor</h2><p class="faint">Choose something in the list, or click where a message came from.</p></section>`;
  const field = (about, index) => {
    const [id, value] = [`text-${index}`, textOf(state.work, item, about)];
    const onText = (text) => edit(item, [about.path, about.isList ? (text ? text.split("\n") : []) : text]);
    if (index > 0) return html`<label class="field">${about.label}<${TextArea} id=${id} rows="2" value=${value} onText=${onText} /></label>`;
    const marks = marksIn(value, (problem) => about.fields.includes(problem.field));
    return html`${item.texts.length > 1 && about.label}<${Marked} id=${id} label="${about.label} of ${item.name}" value=${value} marks=${marks} onText=${onText} />`;
  };
  const [first, ...others] = item.texts.map(field);
  return html`<section class="grow" aria-label="Editor" key=${item.key}>
    <h2 id="editor-title" tabindex="-1">${item.name} <small>${item.group}</small></h2>
    ${item.kind === "prompt" && html`<${PromptFields} item=${item} />`}
    ${item.isMarker && html`<p class="faint">This is a marker. It stands for text from the card, the lore or the chat.</p>`}
    ${others}${first}
  </section>`;
}

function showProblem(problem) {
  const { severity, message, help, field, line, column, count, excerpt, span, input } = problem;
  const place = input ? input[0].toUpperCase() + input.slice(1) : span && `${field ? `${field}, ` : ""}line ${line}, column ${column}`;
  return html`<li class=${severity}>
    ${place && html`<button type="button" class="link" onClick=${() => goToProblem(problem)}>${place}</button>`}
    ${severity === "warning" && "Warning: "}${message}${count > 1 && ` (${count} times)`}
    ${field && excerpt && html`<code class="excerpt">${excerpt}</code>`}
    ${help && html`<span class="help">${help}</span>`}
  </li>`;
}

export function Editor() {
  const all = problems();
  return html`<div class="column">
    ${state.work.mode === "prompt" ? html`<${Item} />` : html`<${Source} />`}
    <section id="findings" aria-label="Problems">
      <h2>Problems <small role="status">${all.length > 0 && counted(all.length, "problem")}</small></h2>
      <${Notes} id="problems" items=${all} view=${showProblem} />
      ${state.report.is_cut_short && html`<p>There are more problems than the check lists. Mend these, and the rest will appear.</p>`}
    </section>
  </div>`;
}
