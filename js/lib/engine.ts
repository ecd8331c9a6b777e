import { Call } from "./call.js";
import { Chat } from "./chat.js";
import { Program, Template } from "./compiled.js";
import { type EngineState, makeState } from "./engine-state.js";
import { HognoseError, describe, refusal, requireString } from "./errors.js";
import { type FileSource, Preset, fileBytes, parsedJson } from "./files.js";
import { type Native, ask } from "./instance.js";
import { tableOf } from "./shapes.js";
import type { Dialect, DisplayResponse, EngineOptions, Finding, PromptResponse, RenderOptions, ReplyResponse, Value, Variables } from "./types.js";

/** The arguments with which each request about a chat starts. */
type OfChat = [engine: number, preset: number, chat: number, parts: Uint8Array, variables: Uint8Array];

function jsonBytes(parsed: object): Uint8Array {
  try {
    return new TextEncoder().encode(JSON.stringify(parsed));
  } catch (cause) {
    throw refusal(`the file is not JSON: ${describe(cause)[1]}`, { cause });
  }
}

/**
 * Compiles and runs code and templates under one configuration. Make one, and use it for every call.
 *
 * A failure throws a `HognoseError`, except from `handle` and `run`, where it is part of the response.
 */
export class Engine {
  readonly #state: EngineState;

  constructor(options: EngineOptions = {}) {
    this.#state = makeState(this, options);
  }

  /** Compiles code, to run many times. */
  compile(code: string): Program {
    const { handle, host } = this.#state;
    return new Program(requireString(code, "the code"), host, (native) => native.compile(handle.id(native), code));
  }

  /** Compiles a template, to render many times. */
  template(text: string, options?: { dialect?: Dialect }): Template {
    const { handle, host } = this.#state;
    const given = typeof options === "string" ? options : options?.dialect;
    const dialect = given == null ? undefined : requireString(given, "the dialect");
    return new Template(requireString(text, "the template"), host, (native) => native.template(handle.id(native), text, dialect));
  }

  #once(variables: unknown, work: (native: Native, engine: number) => number): unknown {
    const { handle, host } = this.#state;
    return ask(new Call(host, tableOf(variables)), (native) => work(native, handle.id(native)));
  }

  /** Runs code once, as `Program.value` does. */
  value(code: string, variables?: Variables): Value {
    requireString(code, "the code");
    return this.#once(variables, (native, engine) => native.valueOnce(engine, code)) as Value;
  }

  /** Runs code once, as `Program.eval` does. */
  eval(code: string, variables?: Variables): string {
    requireString(code, "the code");
    return this.#once(variables, (native, engine) => native.evalOnce(engine, code)) as string;
  }

  /** Renders a text once, as `Template.render` does. */
  render(text: string, variables?: Variables, options?: RenderOptions): string {
    requireString(text, "the template");
    const isStrict = Boolean(options?.strict);
    return this.#once(variables, (native, engine) => native.renderOnce(engine, text, isStrict)) as string;
  }

  /** Answers the text of a JSON request with that of a JSON response. Every failure is a response too. */
  handle(request: string): string {
    requireString(request, "a request");
    try {
      return this.#once(undefined, (native, engine) => native.handle(engine, request)) as string;
    } catch (error) {
      if (!(error instanceof HognoseError)) throw error;
      return JSON.stringify({ error: `${error.kind}: ${error.reason}` });
    }
  }

  /** Finds the mistakes in a template or one of SillyTavern's files, or with `code` in a snippet, without running it. */
  check(source: FileSource, variables?: Variables, options?: { code?: boolean }): Finding[] {
    const { handle, host } = this.#state;
    const call = new Call(host);
    const bytes = fileBytes(source) ?? jsonBytes(parsedJson(source));
    const given = call.importer.bytes(tableOf(variables));
    const isCode = Boolean(options?.code);
    return ask(call, (native) => native.check(handle.id(native), bytes, isCode, given)) as Finding[];
  }

  #aboutChat(preset: Preset, chat: Chat | undefined, variables: unknown, work: (native: Native, first: OfChat) => number): unknown {
    const { handle, host } = this.#state;
    const call = new Call(host);
    const presetHandle = Preset.handleOf(preset);
    const named = Chat.namer(chat);
    const given = call.importer.bytes(tableOf(variables));
    return ask(call, (native) => work(native, [handle.id(native), presetHandle.id(native), ...named(native), given]));
  }

  /** Builds the prompt that SillyTavern would send. `Chat.next` takes this response, with the model's reply. */
  prompt(preset: Preset, chat?: Chat, variables?: Variables, options?: { explain?: boolean }): PromptResponse {
    const explains = Boolean(options?.explain);
    return this.#aboutChat(preset, chat, variables, (native, first) => native.prompt(...first, explains)) as PromptResponse;
  }

  /** Gives the message that SillyTavern would make of a model's reply. */
  reply(preset: Preset, chat: Chat, reply: string, variables?: Variables, options?: { reasoning?: string }): ReplyResponse {
    const texts = [requireString(reply, "the reply"), requireString(options?.reasoning ?? "", "the reasoning")] as const;
    return this.#aboutChat(preset, chat, variables, (native, first) => native.reply(...first, ...texts)) as ReplyResponse;
  }

  /** Gives each message as the scripts for display leave it. */
  display(preset: Preset, chat: Chat, variables?: Variables): DisplayResponse {
    return this.#aboutChat(preset, chat, variables, (native, first) => native.display(...first)) as DisplayResponse;
  }
}
