// The second column: the text that is being edited, and the problems.

import { add, flipListing, remove } from "./authoring.js";
import { Controls, Drafted, linesIn, withoutBlankLines } from "./controls.js";
import { controlsOf } from "./fields.js";
import { keyOf, spanIn, textOf } from "./items.js";
import { goToPart, goToProblem, showRow } from "./navigation.js";
import { change, chosenItem, edit, move, problems, state } from "./session.js";
import { Fold, Link, Notes, TextArea, counted, html, once } from "./ui.js";
import { link, loreByKey, loreReason } from "./view-sources.js";
import { fileIn, jsonOf, valueAt } from "./workspace.js";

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
    <${Marked} id="source" label="Source" value=${value} marks=${marksIn(value, () => true)} onText=${(text) => change({ [member]: text }, `a change in the ${member}`)} />
  </section>`;
}

function Fields({ item }) {
  const path = item.kind === "options" ? [] : item.path;
  const own = path && valueAt(jsonOf(fileIn(state.work, item.slot)), path);
  const [first, others] = controlsOf(item, own);
  const view = (controls) => html`<${Controls} controls=${controls} json=${own} onEdits=${(edits) => edit(item, ...edits.map(([inner, value]) => [[...path, ...inner], value]))} />`;
  return html`${view(first)}${others.length > 0 && html`<${Fold} title="More fields" content=${() => view(others)} />`}`;
}

function Actions({ item }) {
  const isListed = item.place !== undefined;
  function shift(by) {
    move(item.key, by);
    showRow(item.key);
  }
  return html`<div class="line">
    ${isListed && html`
      <button type="button" title="Alt+↑ in the list" onClick=${() => shift(-1)}>Move up</button>
      <button type="button" title="Alt+↓ in the list" onClick=${() => shift(1)}>Move down</button>`}
    ${item.kind === "prompt" && html`<button type="button" onClick=${once(() => flipListing(item))}>${isListed ? "Take out of the order" : "Add to the order"}</button>`}
    ${item.path && !item.isMarker && html`<button type="button" onClick=${() => add(item.list, item)}>Copy</button>`}
    ${!item.isBuiltIn && html`<button type="button" onClick=${once(() => remove(item))}>Delete</button>`}
  </div>`;
}

function Welcome() {
  return html`<section class="grow" aria-label="Editor">
    <h2>See what will be sent, and why</h2>
    <p>Open or drop a SillyTavern preset, a card, lorebooks, regex scripts or a chat, or start a new one. The prompt is built again as you type.</p>
    <p>Your work is kept in this browser, and nothing is kept on the server.</p>
    <p>Or start with <a href="#preset">an example preset</a>, <a href="#standard">a template</a> or <a href="#snippet">a Python snippet</a>.</p>
  </section>`;
}

/** Where an item is in the prompt, or why it is not there. */
function Whereabouts({ item }) {
  const { result: { messages, left_out: leftOut, lore }, parts } = state;
  if (!messages) return null;
  const isIt = (source) => keyOf(source) === item.key;
  const entry = lore.find(isIt);
  const part = [...parts.values()].find((part) => part.sources.some(isIt));
  const carrier = part && !isIt(part.sources[0]) && part.sources[0].kind === "prompt" && part.sources[0];
  const isUnlisted = item.kind === "prompt" && item.place === undefined;
  const reason = isUnlisted ? "it is not in the order" : item.toggle?.isOn === false ? "it is switched off" : leftOut.find(isIt)?.reason;
  return html`
    ${part && html`<${Link} onClick=${() => goToPart(part)}>Show in the prompt<//>`}
    ${carrier && html`It is sent with ${link(carrier)}`}
    ${!part && reason && (!entry || entry.active) && `Not sent: ${reason}. `}
    ${entry && loreReason(entry, loreByKey(state.result))}`;
}

function Item() {
  const item = chosenItem();
  if (!item) return html`<${Welcome} />`;
  const field = (about, index) => {
    const [id, value] = [`text-${index}`, textOf(state.work, item, about)];
    const onText = (text) => edit(item, ...[about.path, ...(about.copies ?? [])].map((path) => [path, about.isList ? linesIn(text) : text]));
    if (about.isList) return html`<label class="field">${about.label}<${Drafted} tag="textarea" id=${id} rows="2" value=${value} tidy=${withoutBlankLines} onText=${onText} /></label>`;
    if (index > 0) return html`<label class="field">${about.label}<${TextArea} id=${id} rows="2" value=${value} onText=${onText} /></label>`;
    const marks = marksIn(value, (problem) => about.fields.includes(problem.field));
    return html`${item.texts.length > 1 && about.label}<${Marked} id=${id} label="${about.label} of ${item.name}" value=${value} marks=${marks} onText=${onText} />`;
  };
  const isUnset = item.kind === "preset" && valueAt(jsonOf(state.work.preset), item.texts[0].path) === undefined;
  const [first, ...others] = item.texts.map(field);
  return html`<section class="grow" aria-label="Editor" key=${item.key}>
    <h2 id="editor-title" tabindex="-1">${item.name} <small>${item.group}</small></h2>
    <${Fields} item=${item} />
    ${item.list && html`<${Actions} item=${item} />`}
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
