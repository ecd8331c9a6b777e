// The page: its header and footer, and the keys and drops that it takes anywhere.

import { EXAMPLES } from "./playground/examples.js";
import { focus, goToNextProblem, showChosenRow } from "./playground/navigation.js";
import { access, setToken } from "./playground/server.js";
import { OWN, change, openFiles, rollAgain, runAgain, start, startAgain, state, undo } from "./playground/session.js";
import { Select, html, render } from "./playground/ui.js";
import { Editor } from "./playground/view-editor.js";
import { Inputs } from "./playground/view-inputs.js";
import { Results } from "./playground/view-results.js";

const WORKSPACES = [[OWN, "My work"], ...Object.entries(EXAMPLES).map(([name, { title }]) => [name, `Example: ${title}`])];
const MODES = [["prompt", "A whole prompt"], ["code", "A Python snippet"], ["smarttavern", "A SmartTavern template"], ["sillytavern", "A SillyTavern template"]];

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
    <label>Work on <${Select} id="mode" value=${work.mode} options=${MODES} onChoice=${(mode) => change({ mode })} /></label>
    <button type="button" onClick=${() => document.getElementById("file").click()}>Open files…</button>
    <input id="file" type="file" multiple hidden onChange=${takeFiles} />
    <button type="button" onClick=${startAgain}>${name === OWN ? "Empty the workspace" : "Reset the example"}</button>
    ${(access.isNeeded || access.token) && html`<label>Token <input id="token" type="password" autocomplete="off" value=${access.token} onInput=${takeToken} /></label>`}
  </header>`;
}

/** On a phone the columns stand one under another, and the footer's buttons go from one to the next. */
function Footer() {
  const { work, notice, storageFault } = state;
  const columns = [["inputs", "Inputs"], ["editing", "Editor"], ["results", work.mode === "prompt" ? "Prompt" : "Output"]];
  function goToColumn(id) {
    focus(id);
    document.getElementById(id).scrollIntoView();
  }
  return html`<footer>
    <p id="notice" role="status">
      ${storageFault && html`<strong>${storageFault} </strong>`}${notice?.text}
      ${notice?.undo && html`<button id="undo" type="button" onClick=${undo}>Undo</button>`}
    </p>
    <nav aria-label="Columns">${columns.map(([id, label]) => html`<button type="button" onClick=${() => goToColumn(id)}>${label}</button>`)}</nav>
  </footer>`;
}

addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) rollAgain();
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
