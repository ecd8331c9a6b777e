// Drawing the controls that fields.js describes. None of them gives a value that does not belong in a file.

import { Component } from "./vendor/preact.js";
import { Select, html } from "./ui.js";
import { valueAt } from "./workspace.js";

/**
 * A box for a text that is tidied before it is saved. `tidy` gives null for a text that cannot be saved. What is being typed
 * stays as it is until the box is left.
 */
export class Drafted extends Component {
  draft = null;
  render({ tag, value, tidy, onText, ...rest }) {
    const tidied = this.draft === null ? value : tidy(this.draft);
    if (tidied !== null && tidied !== value) this.draft = null;
    const type = ({ target }) => {
      this.draft = target.value;
      if (tidy(target.value) !== null) onText(tidy(target.value));
      this.forceUpdate();
    };
    const leave = () => {
      this.draft = null;
      this.forceUpdate();
    };
    return html`<${tag} value=${this.draft ?? value} aria-invalid=${tidied === null} autocomplete="off" spellcheck=${false} onInput=${type} onBlur=${leave} ...${rest} />`;
  }
}

export const withoutBlankLines = (text) => text.split("\n").filter((line) => line.trim()).join("\n");
export const linesIn = (text) => (text ? text.split("\n") : []);

function Whole({ control, value, onValue }) {
  const { least = 0, most = Infinity } = control;
  function tidy(text) {
    if (text.trim() === "") return "blank" in control ? "" : null;
    const number = /^\s*-?\d{1,9}\s*$/.test(text) ? Number(text) : NaN;
    return number >= least && number <= most ? String(number) : null;
  }
  const onText = (text) => onValue(text === "" ? control.blank : Number(text));
  const about = { id: control.id, class: "whole", inputmode: least < 0 ? "text" : "numeric", placeholder: control.hint ?? "none", title: "A whole number" };
  // Where 0 is shown as an empty box, it is still a text that can be typed.
  const shown = (text) => (tidy(text) === "0" && control.blank === 0 ? "" : tidy(text));
  return html`<${Drafted} tag="input" value=${String(value ?? "")} tidy=${shown} onText=${onText} ...${about} />`;
}

function Choice({ control, value, onValue }) {
  const isKnown = control.options.some(([known]) => String(known) === String(value));
  const options = isKnown ? control.options : [...control.options, [value, String(value) || "(none)"]];
  const onChoice = (chosen) => onValue(options.find(([known]) => String(known) === chosen)[0]);
  return html`<${Select} id=${control.id} value=${String(value)} options=${options.map(([known, label]) => [String(known), label])} onChoice=${onChoice} />`;
}

function Several({ control, value, onValue }) {
  const held = Array.isArray(value) ? value : [];
  function box([option, label]) {
    const others = held.filter((known) => String(known) !== String(option));
    return html`<label><input type="checkbox" checked=${others.length < held.length} onChange=${({ target }) => onValue(target.checked ? [...others, option] : others)} /> ${label}</label>`;
  }
  return html`<fieldset class="line"><legend>${control.label}</legend>${control.options.map(box)}</fieldset>`;
}

/** `onEdits` gets the paths in `json` that change, each with its value. */
export function Controls({ controls, json, onEdits }) {
  function view(control) {
    const { kind, label, id, path, read, write, fallback = null } = control;
    const value = read ? read() : (valueAt(json, path) ?? fallback);
    const onValue = (next) => onEdits(write ? write(next) : [[path, next]]);
    if (kind === "several") return html`<${Several} key=${label} ...${{ control, value, onValue }} />`;
    if (kind === "flag") return html`<label key=${label}><input type="checkbox" checked=${Boolean(value)} onChange=${({ target }) => onValue(target.checked)} /> ${label}</label>`;
    if (kind === "text") return html`<label key=${label} class="wide">${label} <input id=${id} autocomplete="off" value=${value ?? ""} onInput=${({ target }) => onValue(target.value)} /></label>`;
    if (kind !== "lines") return html`<label key=${label}>${label} <${kind === "whole" ? Whole : Choice} ...${{ control, value, onValue }} /></label>`;
    const text = Array.isArray(value) ? value.join("\n") : "";
    return html`<label key=${label} class="wide">${label} <${Drafted} tag="textarea" rows="1" value=${text} tidy=${withoutBlankLines} onText=${(lines) => onValue(linesIn(lines))} /></label>`;
  }
  return controls.length > 0 && html`<div class="line">${controls.map(view)}</div>`;
}
