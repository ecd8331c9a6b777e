// Links to the sources in an explanation, and the reasons for a lore entry.

import { keyOf } from "./items.js";
import { canGoTo, goToSource } from "./navigation.js";
import { Link, html } from "./ui.js";

const FILE_KINDS = { prompt: "Prompt", preset: "Preset", card: "Card", lore: "Lore", script: "Script", setting: "Setting" };
const OWN_FIELDS = { persona: "Persona", note: "Author’s note", input: "The user’s next message" };
const LONGEST_CHAIN = 6;

function labelOf({ kind, name, index }) {
  if (kind === "history") return `Chat: message ${index + 1}`;
  return OWN_FIELDS[kind] ?? `${FILE_KINDS[kind]}: ${name}`;
}

/** `found` is the key that set a lore entry off. */
export function link(source, found, isLive = canGoTo(source)) {
  const label = `${labelOf(source)}${found ? ` (key “${found}”)` : ""}`;
  return isLive ? html`<${Link} onClick=${() => goToSource(source, found)}>${label}<//>` : html`<span class="source">${label}</span>`;
}

/** The entries of a result, by their keys. */
export const loreByKey = (result) => new Map(result.lore.map((entry) => [keyOf(entry), entry]));

/** Why an entry is active or not, with the chain of texts that led to its key. A click on the last of a long one shows more. */
export function loreReason(entry, all) {
  const chain = [];
  for (let holder = entry.found_in; holder && chain.length < LONGEST_CHAIN; holder = all.get(keyOf(holder))?.found_in) {
    chain.push(html`${chain.length ? "set off by " : `The key “${entry.key}” is in `}${link(holder, all.get(keyOf(holder))?.key)}`);
  }
  return html`${entry.active ? "Active" : "Not active"}: ${entry.reason}.
    ${chain.length > 0 && html`<span class="help chain">${chain}</span>`}
    ${entry.secondary_key && html`<span class="help">The secondary key is “${entry.secondary_key}”.</span>`}
    ${entry.winner && html`<span class="help">The winner is ${link(entry.winner)}</span>`}`;
}
