// The page: its header and footer, and the keys and drops that it takes anywhere.

import { EXAMPLES } from "./playground/examples.js";
import { focus, goToNextProblem, showChosenRow } from "./playground/navigation.js";
import { access, setToken } from "./playground/server.js";
import { OWN, change, dismiss, openFiles, openOffered, rollAgain, runAgain, start, startAgain, state, step } from "./playground/session.js";
import { Select, html, render } from "./playground/ui.js";
import { Editor } from "./playground/view-editor.js";
import { Inputs } from "./playground/view-inputs.js";
import { Results } from "./playground/view-results.js";

const WORKSPACES = [[OWN, "My work"], ...Object.entries(EXAMPLES).map(([name, { title }]) => [name, `Example: ${title}`])];
const MODES = [["prompt", "A whole prompt"], ["standard", "A template"], ["code", "A Python snippet"], ["smarttavern", "A SmartTavern template"], ["sillytavern", "A SillyTavern template"]];

function takeFiles({ target }) {
  openFiles([...target.files]);
  target.value = "";
}

function takeToken({ target }) {
  setToken(target.value);
  runAgain();
}

function Header() {
  const { name, work } = state;
  return html`<header>
    <h1>hognose <span>playground</span></h1>
    <label>Workspace <${Select} id="workspace" value=${name} options=${WORKSPACES} onChoice=${(name) => (location.hash = name)} /></label>
    <label>Work on <${Select} id="mode" value=${work.mode} options=${MODES} onChoice=${(mode) => change({ mode }, "choosing what to work on")} /></label>
    <button type="button" onClick=${() => document.getElementById("file").click()}>Open files…</button>
    <input id="file" type="file" multiple hidden onChange=${takeFiles} />
    <button type="button" onClick=${startAgain}>${name === OWN ? "Empty the workspace" : "Reset the example"}</button>
    ${(access.isNeeded || access.token) && html`<label>Token <input id="token" type="password" autocomplete="off" value=${access.token} onInput=${takeToken} /></label>`}
  </header>`;
}

/** On a phone the columns stand one under another, and the footer's buttons go from one to the next. */
function Footer() {
  const { work, notice, history } = state;
  const fault = state.storageFault || state.saveFault;
  const columns = [["inputs", "Inputs"], ["editing", "Editor"], ["results", work.mode === "prompt" ? "Prompt" : "Output"]];
  function goToColumn(id) {
    focus(id);
    document.getElementById(id).scrollIntoView();
  }
  /** It stays a stop for the focus when there is nothing left for it to do. */
  function stepper(kind, label, keys, steps) {
    const title = steps.length ? `${label} ${steps.at(-1)[0].label} (${keys})` : `There is nothing to ${kind}`;
    return html`<button id=${kind} type="button" title=${title} aria-disabled=${!steps.length} onClick=${() => step(kind)}>${label}</button>`;
  }
  const offer = (file) => html`<button type="button" onClick=${() => openOffered(file)}>Open ${file.name} as ${file.what}</button>`;
  return html`<footer>
    <div id="news">
      <p id="notice" role="status" tabindex=${fault || notice ? 0 : -1}>${fault && html`<strong>${fault} </strong>`}${notice?.text}${notice?.offers.map(offer)}</p>
      ${notice && html`<button type="button" aria-label="Dismiss" onClick=${dismiss}>×</button>`}
    </div>
    <div id="steps">${stepper("undo", "Undo", "Ctrl+Z", history.done)}${stepper("redo", "Redo", "Ctrl+Shift+Z", history.undone)}</div>
    <nav aria-label="Columns">${columns.map(([id, label]) => html`<button type="button" onClick=${() => goToColumn(id)}>${label}</button>`)}</nav>
  </footer>`;
}

addEventListener("keydown", (event) => {
  const command = (event.ctrlKey || event.metaKey) && !event.altKey && event.key?.toLowerCase();
  // These two boxes are no part of the workspace, and keep the browser's own undo.
  const isWork = !["search", "token"].includes(event.target.id);
  if (command === "enter") rollAgain();
  else if (isWork && ["z", "y"].includes(command)) step(command === "y" || event.shiftKey ? "redo" : "undo");
  else if (event.key === "F8") goToNextProblem();
  else return;
  event.preventDefault();
});
addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  openFiles([...event.dataTransfer.files]);
});

await start(() => render(html`<${Header} /><main><${Inputs} /><${Editor} /><${Results} /></main><${Footer} />`, document.getElementById("app")));
showChosenRow();
