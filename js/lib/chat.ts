// The chat that a prompt is built for.

import { Call } from "./call.js";
import { type Parts, linkedBytes, merged, ownBytes, partsOf } from "./chat-parts.js";
import type { Engine } from "./engine.js";
import { type EngineState, stateOf } from "./engine-state.js";
import { refusal, requireString } from "./errors.js";
import { type Card, type FileSource, type Lorebook, Preset, type RegexScripts, reading } from "./files.js";
import { Handle, type Recipe } from "./handle.js";
import { Importer } from "./importer.js";
import { type Native, ask, checked } from "./instance.js";
import { typeName } from "./shapes.js";
import type { HistoryMessage, Message, PromptResponse, Tables, TurnType } from "./types.js";

/** The other members have the names that SillyTavern gives them. */
export interface Group {
  members: readonly Card[];
  /** The place of the member who replies. */
  speaker?: number;
  disabled_members?: readonly number[];
  generation_mode?: number;
  generation_mode_join_prefix?: string;
  generation_mode_join_suffix?: string;
}

export interface ChatParts {
  /** Its own lorebook and scripts apply too. */
  card?: Card;
  /** It takes the place of `card`. */
  group?: Group;
  /** The user's name, which is `User` by default. */
  user?: string;
  /** The user's description. */
  persona?: string;
  /** The messages so far. */
  history?: readonly HistoryMessage[];
  /** Puts a greeting before the history: 0 is the first, and the alternate ones follow. */
  greeting?: number;
  /** The message that the user sends now. */
  input?: string;
  type?: TurnType;
  quietPrompt?: string;
  /** The `timed_lore` of the last response. */
  timedLore?: object;
  /** Further lorebooks. An item may be a name in `namedLorebooks`. */
  lorebooks?: readonly (Lorebook | string)[];
  /** Books that apply only where they are named. */
  namedLorebooks?: Record<string, Lorebook>;
  regexScripts?: readonly RegexScripts[];
  /** They have SillyTavern's names. */
  settings?: Record<string, unknown>;
}

/** The parts that a turn uses up, or that it leaves in the chat's file. */
const OF_ONE_TURN = ["history", "greeting", "input", "type", "quietPrompt", "timedLore"];

/** Reads the file that a chat starts from, if it has one. */
type Start = Recipe | undefined;

class State {
  readonly handle: Handle;

  constructor(
    readonly start: Start,
    readonly parts: Parts,
    first?: Recipe,
  ) {
    this.handle = new Handle(recipeOf(start, parts), first);
  }
}

function recipeOf(start: Start, parts: Parts): Recipe {
  return (native) => {
    const bytes = ownBytes(parts, native);
    const file = start ? checked(start(native)) : 0;
    const chat = native.changeChat(file, bytes);
    native.release(file);
    return chat;
  };
}

function isFile(given: unknown): boolean {
  return typeof given === "string" || Array.isArray(given) || ArrayBuffer.isView(given) || typeName(given) === "ArrayBuffer";
}

/** All that a prompt is built from, beside its preset. It never changes, but it follows the switches of its lorebooks and scripts. */
export class Chat {
  readonly #state: State;

  constructor(parts?: ChatParts);
  /** `file` is one of SillyTavern's chat files to start from: its bytes, its text, or an array of its lines. */
  constructor(file: Exclude<FileSource, object> | Uint8Array | ArrayBuffer | readonly object[] | undefined, parts?: ChatParts);
  constructor(first?: unknown, second?: ChatParts) {
    if (first instanceof State) this.#state = first;
    else if (first instanceof Chat) throw refusal("a chat is not made from another", { help: "call its replace" });
    else if (isFile(first)) this.#state = new State(reading("Chat", first), partsOf(second));
    else if (first != null && second != null) throw refusal("a chat's file must be its bytes, its text, or an array of its lines");
    else this.#state = new State(undefined, partsOf(first ?? second));
  }

  static #of(state: State): Chat {
    return new Chat(state as ChatParts);
  }

  /** @internal Gives what names a chat in a call: its number, and the parts that are linked to it. */
  static namer(chat: unknown): (native: Native) => [number, Uint8Array] {
    if (chat === undefined || chat === null) return () => [0, new Uint8Array()];
    if (!(chat instanceof Chat)) throw refusal("the chat must be a Chat");
    const { handle, parts } = chat.#state;
    return (native) => [handle.id(native), linkedBytes(parts, native)];
  }

  /** A copy with these parts in place of its own. Settings are added to those that it has. */
  replace(parts: ChatParts): Chat {
    const { handle, start, parts: own } = this.#state;
    const later = partsOf(parts);
    return Chat.#of(new State(start, merged(own, later), (native) => native.changeChat(handle.id(native), ownBytes(later, native))));
  }

  /** The chat for the next turn, from the response to this chat's prompt and the model's reply. It has the history, the variables and the timed lore. */
  next(engine: Engine, preset: Preset, response: Omit<PromptResponse, "messages">, reply: string, reasoning?: string): Chat {
    const { handle, host }: EngineState = stateOf(engine);
    const presetHandle = Preset.handleOf(preset);
    const chat = Chat.namer(this);
    // What is not data did not fail the prompt, and no file can hold it.
    const needed = new Importer("null").bytes({ ...response, messages: undefined, explanation: undefined });
    const texts = [requireString(reply, "the reply"), requireString(reasoning ?? "", "the reasoning")] as const;
    const file = ask(new Call(host), (native) => native.next(handle.id(native), presetHandle.id(native), ...chat(native), needed, ...texts));
    const parts = new Map([...this.#state.parts].filter(([name]) => !OF_ONE_TURN.includes(name)));
    return Chat.#of(new State(reading("Chat", file), parts));
  }

  /** A copy of the messages so far. */
  get history(): Message[] {
    return ask(new Call(), (native) => native.history(this.#state.handle.id(native))) as Message[];
  }

  /** A copy of the variables that its file or earlier turns have left. */
  get variables(): Tables["final"] {
    return ask(new Call(), (native) => native.chatVariables(this.#state.handle.id(native))) as Tables["final"];
  }

  /** The bytes of a chat file, which SillyTavern opens and `Chat` reads back. */
  toFile(): Uint8Array {
    return ask(new Call(), (native) => native.chatFile(this.#state.handle.id(native))) as Uint8Array;
  }
}
