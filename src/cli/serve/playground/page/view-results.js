// The third column: what came of the run, and why.

import { keyOf } from "./items.js";
import { canGoTo } from "./navigation.js";
import { rollAgain, state } from "./session.js";
import { Fold, Link, Notes, counted, html, inStretches, memo, number } from "./ui.js";
import { link, loreByKey, loreReason } from "./view-sources.js";

/**
 * A message, or one of those that were squashed to make it. Only the first of a message has a `speaker`. The arguments of its
 * `links` come as JSON text, which unlike a list can be compared with the last.
 */
const Part = memo(({ id, speaker, size, text, links, isChanged }) => html`<div class="part ${speaker ? "first" : ""} ${isChanged ? "changed" : ""}" data-key=${id}>
  <div class="about">${speaker && html`<h3>${speaker}</h3>`}${JSON.parse(links).map((about) => link(...about))}<small>${size}</small></div>
  <pre>${text}</pre>
</div>`);

const Messages = memo(({ result, lastChange }) => {
  const keys = new Map(result.lore.map((entry) => [keyOf(entry), entry.key]));
  const changed = new Set(lastChange?.changes.map(({ part }) => part.key));
  function rowsOf({ role, name, tokens, parts }) {
    return parts.map((part, at) => {
      const links = JSON.stringify(part.sources.map((source) => [source, keys.get(keyOf(source)), canGoTo(source)]));
      const speaker = at === 0 && `${role}${name ? `: ${name}` : ""}`;
      const size = parts.length === 1 ? counted(tokens, "token") : `${number(part.tokens)} of ${at === 0 ? counted(tokens, "token") : "its tokens"}`;
      return html`<${Part} key=${part.key} id=${part.key} speaker=${speaker} size=${size} text=${part.text} links=${links} isChanged=${changed.has(part.key)} />`;
    });
  }
  return html`<div id="messages" data-empty="Nothing is sent.">${inStretches(result.messages.flatMap(rowsOf))}</div>`;
});

function LastChange({ changes, tokens }) {
  const view = ({ what, part, lead, removed, added, tail }) => html`<li>
    ${what}: ${part.sources.slice(0, 3).map((source) => link(source))}
    ${(removed || added) && html`<code class="excerpt">${lead}${removed && html`<del>${removed}</del>`}${added && html`<ins>${added}</ins>`}${tail}</code>`}
  </li>`;
  const title = `The last change: ${counted(changes.length, "part")}, ${tokens >= 0 ? "+" : "−"}${counted(Math.abs(tokens), "token")}`;
  return html`<${Fold} open title=${title} content=${() => html`<${Notes} id="last-change" first=${3} items=${changes} view=${view} empty="It did not change the prompt." />`} />`;
}

function Variables({ changed }) {
  const view = ({ name, before, after, set_by: sources = [] }) => html`<li>
    <code>${name}: ${before ?? "unset"} → ${after ?? "unset"}</code>
    ${sources.length > 0 && html`<span class="help">Set by ${sources.map((source) => link(source))}</span>`}
  </li>`;
  return html`<${Notes} id="changed" items=${changed} view=${view} />`;
}

function Reasons({ result }) {
  const fold = (id, title, items, view) => items.length > 0 && html`<${Fold} key=${id} title=${title} content=${() => html`<${Notes} id=${id} items=${items} view=${view} />`} />`;
  const change = ({ source, matches, found, replacement }) => html`<span class="help">In ${link(source)}${matches > 1 && `(${matches} matches) `}<code><del>${found}</del><ins>${replacement}</ins></code></span>`;
  const script = (script) => html`<li>${link(script)}${script.changes.length ? script.changes.map(change) : `It changed nothing${script.reason ? `: ${script.reason}` : ""}.`}</li>`;
  const active = result.lore.filter((entry) => entry.active);
  // One line sums up what the budget cut.
  const leftOut = result.left_out.filter((source) => !source.is_cut);
  const byKey = loreByKey(result);
  const lore = [...active, ...result.lore.filter((entry) => !entry.active)];
  return html`
    ${fold("left-out", `Not sent: ${number(leftOut.length)}`, leftOut, (source) => html`<li>${link(source)}Not sent: ${source.reason}.</li>`)}
    ${fold("lore", `Lore: ${number(active.length)} of ${number(lore.length)} active`, lore, (entry) => html`<li>${link(entry, entry.key)}${loreReason(entry, byKey)}</li>`)}
    ${fold("scripts", `Regex scripts: ${number(result.scripts.length)}`, result.scripts, script)}
    ${result.changed.length > 0 && html`<${Fold} key="changed" title="Variables set: ${number(result.changed.length)}" content=${() => html`<${Variables} changed=${result.changed} />`} />`}`;
}

function Size({ result: { tokens, token_budget: budget, context, cut, tokenizer, counted_with: standIn } }) {
  const parts = cut ? [[cut.messages, "old message"], [cut.entries, "lore match", "es"], [cut.examples, "example"]] : [];
  const lost = parts.filter(([count]) => count > 0).map(([count, what, ending]) => counted(count, what, ending));
  const room = budget === null ? `The context is ${counted(context, "token")}, and the budget is switched off.` : `The context is ${counted(context, "token")}, of which ${number(context - budget)} are for the reply.`;
  return html`<div id="size">
    <meter aria-label="The prompt’s share of its tokens" max=${Math.max(budget ?? context, 1)} value=${tokens} />
    <small>${room}${standIn && ` They are counted with ${standIn}, in place of ${tokenizer}.`}</small>
    ${lost.length > 0 && html`<p id="cut">Cut to fit: ${lost.join(", ")}.</p>`}
  </div>`;
}

function Prompt({ result }) {
  if (!result.messages) return html`<h2>Prompt</h2><p class="faint">${result.problems ? "It could not be built. See the problems." : ""}</p>`;
  const budget = result.token_budget === null ? "" : ` of ${number(result.token_budget)}`;
  return html`
    <h2>Prompt <small id="total" role="status">${counted(result.messages.length, "message")}, ${number(result.tokens)}${budget} tokens</small></h2>
    <${Size} result=${result} />
    ${result.unapplied.length > 0 && html`<p class="faint">SillyTavern would also apply ${result.unapplied.join(", ")}.</p>`}
    ${state.lastChange && html`<${LastChange} ...${state.lastChange} />`}
    <div id="reasons"><${Reasons} result=${result} /></div>
    <${Messages} result=${result} lastChange=${state.lastChange} />
    ${result.prefill && html`<p>${link({ kind: "preset", name: "assistant_prefill" })}The reply starts with:</p><pre>${result.prefill}</pre>`}`;
}

function Output({ result: { output = "", changed = [], bytecode = "" } }) {
  return html`
    <h2>Output</h2>
    <pre id="output" role="status" data-empty="No output.">${output || null}</pre>
    <h2>Changed variables</h2>
    <${Variables} changed=${changed} />
    <h2>Bytecode</h2>
    <pre id="bytecode" tabindex="0" data-empty="Shown for a snippet, and for a template’s python macros.">${bytecode || null}</pre>`;
}

export function Results() {
  const { result, result: { cost }, work, isBusy } = state;
  return html`<section class="column" id="results" aria-label="Results" tabindex="0" aria-busy=${isBusy}>
    <${Link} id="roll" title="Ctrl+Enter" onClick=${rollAgain}>Roll again<//>
    <${work.mode === "prompt" ? Prompt : Output} result=${result} />
    <p id="cost" class="faint">${cost && `Cost: ${number(cost.instructions)} instructions, ${number(cost.bytes)} bytes, ${number(cost.microseconds)} µs`}</p>
  </section>`;
}
