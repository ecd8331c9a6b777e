// The settings, which the workspace keeps as the text of a JSON object.

import { Controls } from "./controls.js";
import { SETTINGS } from "./fields.js";
import { change } from "./session.js";
import { TextArea, html, memo } from "./ui.js";
import { copyWith, isChatFile, jsonOf } from "./workspace.js";

const KNOWN = new Set(SETTINGS.flatMap(([, controls]) => controls.map(({ path }) => path[0])));
const save = (settings) => change({ settings }, "a change of a setting");

function objectIn(text) {
  try {
    const json = JSON.parse(text.trim() || "{}");
    return typeof json === "object" && !Array.isArray(json) ? json : null;
  } catch {
    return null;
  }
}

/** What was once typed, and has no control, can still be seen and mended as text. A chat file's own settings show through. */
export const Settings = memo(({ text, chat }) => {
  const own = objectIn(text);
  const ofChat = chat && isChatFile(chat) ? jsonOf(chat)[0]?.chat_metadata : null;
  const onEdits = (edits) => save(JSON.stringify(edits.reduce((json, [path, value]) => copyWith(json, path, value), own)));
  function fromChat(control) {
    const value = control.path[0].startsWith("note_") ? ofChat?.[control.path[0]] : null;
    return value == null ? control : { ...control, [control.kind === "whole" ? "hint" : "fallback"]: value };
  }
  const group = ([heading, controls]) => html`<fieldset><legend>${heading}</legend><${Controls} controls=${controls.map(fromChat)} json=${own} onEdits=${onEdits} /></fieldset>`;
  const hasOthers = !own || Object.keys(own).some((name) => !KNOWN.has(name));
  return html`<details>
    <summary>Settings</summary>
    <div id="settings" tabindex="-1">
      ${own && SETTINGS.map(group)}
      ${hasOthers && html`<label class="field">All settings, as a JSON object<${TextArea} id="typed-settings" value=${text} onText=${save} /></label>`}
    </div>
  </details>`;
});
