// What all the views share. Preact puts every value into the page as text, never as markup.

import htm from "./vendor/htm.js";
import { Component, h } from "./vendor/preact.js";

export { render } from "./vendor/preact.js";
export const html = htm.bind(h);

/** A view that is drawn again only when one of its properties has changed. */
export function memo(view) {
  return class extends Component {
    shouldComponentUpdate(next) {
      return Object.keys(next).some((name) => next[name] !== this.props[name]);
    }
    render(properties) {
      return view(properties);
    }
  };
}

export const number = new Intl.NumberFormat("en").format;
export const counted = (count, what, ending = "s") => `${number(count)} ${what}${count === 1 ? "" : ending}`;

const STRETCH = 20;

/** Groups the rows of a long list, so that the browser can skip each group that is out of sight as one. */
export function inStretches(rows) {
  const stretch = (_, at) => html`<div class="stretch">${rows.slice(at * STRETCH, (at + 1) * STRETCH)}</div>`;
  return Array.from({ length: Math.ceil(rows.length / STRETCH) }, stretch);
}

export const Link = ({ children, ...rest }) => html`<button type="button" class="link" ...${rest}>${children}</button>`;

/** For a button that takes something away. The second click of a double one would take the next thing too. */
export const once = (act) => (event) => event.detail <= 1 && act();

const PAGE = 100;

/** A list that shows its first items, and says how many more there are. */
export class Notes extends Component {
  state = { shown: this.props.first ?? PAGE };
  render({ id, items, view, empty = "None." }, { shown }) {
    const more = items.length - shown;
    return html`
      <ul id=${id} class="notes" data-empty=${empty}>${items.slice(0, shown).map(view)}</ul>
      ${more > 0 && html`<button type="button" onClick=${() => this.setState({ shown: shown + 10 * PAGE })}>Show more (${number(more)} are not shown)</button>`}`;
  }
}

/** A section whose content is drawn only while it is open. */
export class Fold extends Component {
  state = { isOpen: this.props.open };
  render({ title, content }, { isOpen }) {
    return html`<details open=${isOpen} onToggle=${(event) => this.setState({ isOpen: event.target.open })}>
      <summary>${title}</summary>
      ${isOpen && content()}
    </details>`;
  }
}

export function TextArea({ id, value, onText, ...rest }) {
  return html`<textarea id=${id} value=${value} onInput=${(event) => onText(event.target.value)} spellcheck=${false} autocapitalize="off" autocomplete="off" ...${rest} />`;
}

export function Select({ id, value, options, onChoice, ...rest }) {
  return html`<select id=${id} value=${value} autocomplete="off" onChange=${(event) => onChoice(event.target.value)} ...${rest}>
    ${options.map(([value, label]) => html`<option value=${value}>${label}</option>`)}
  </select>`;
}
