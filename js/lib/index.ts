export { Chat, type ChatParts, type Group } from "./chat.js";
export { Program, Template } from "./compiled.js";
export { Engine } from "./engine.js";
export { type ErrorDetails, HognoseError } from "./errors.js";
export { Card, type FileSource, type Item, Lorebook, Preset, RegexScripts } from "./files.js";
export type * from "./types.js";
