/* eslint-disable @typescript-eslint/no-explicit-any -- Only the caller knows what a run passes to the host, or stores. */

/** What a run gives. An integer that a `number` cannot hold is a `bigint`, and a datetime is a `Date`. */
export type Value = null | boolean | number | bigint | string | Date | Value[] | { [key: string]: Value };

/** An object or a `Map`, whose own members are the variables. */
export type Variables = object;

export type Dialect = "standard" | "smarttavern" | "sillytavern";

export type TurnType = "normal" | "regenerate" | "swipe" | "continue" | "impersonate" | "quiet";

/** Keyword arguments come last, as one object. */
export type HostFunction = (...parameters: any[]) => unknown;

/** It gives what to print. `variables` is a copy of the table, and what the macro changes there is kept. */
export type HostMacro = (parameters: string, variables: Record<string, any>) => unknown;

export interface EngineOptions {
  /** How templates are read. The default is `standard`. */
  dialect?: Dialect;
  /** Lets a plain name in code, such as `order.total`, read that variable. */
  names?: boolean;
  /** Turns on the extended whitelist: the common methods of texts, dicts and lists, and more functions. */
  extended?: boolean;
  /** Whether an undefined variable reads as `errorToken`, reads as empty text, or is a `KeyError`, as by default. */
  undefinedGet?: "error" | "empty" | "raise";
  /** What an undefined variable reads as. `{name}` stands for its path. */
  errorToken?: string;
  /** Starts every run's randomness. */
  seed?: number | bigint;
  /** Stops the clock. The offset of an RFC 3339 text is the local zone, and that of a `Date` is UTC. */
  now?: string | Date;
  /** Messages of these roles run no macros. */
  verbatimRoles?: readonly string[];
  /** The global table of the `sillytavern` dialect. */
  globals?: Variables;
  /** The default is 100,000,000. */
  instructions?: number | bigint;
  /** The default is 256 MiB. */
  memoryBytes?: number;
  /** The default is 5,000. */
  timeoutMs?: number;
  /** The limit on one piece of code. The default is 1 MiB. */
  sourceBytes?: number;
  /** The limit on one request or template. The default is 64 MiB. */
  requestBytes?: number;
  /** What code may call. A call costs 100 instructions, or the price that stands beside the function. */
  functions?: Record<string, HostFunction | readonly [HostFunction, number]>;
  /** Macros beside the dialect's own. */
  macros?: Record<string, HostMacro>;
  /** Counts a text's tokens for a prompt's budgets, in place of `hognose/tokenizers`. */
  tokenCounter?: (text: string) => number;
}

export interface RenderOptions {
  /** In the two tavern dialects, a macro that fails prints nothing. With this it throws. */
  strict?: boolean;
}

export interface RunOptions {
  seed?: number | bigint;
  now?: string | Date;
  globals?: Variables;
  /** Adds what the run cost to the response. */
  usage?: boolean;
}

export interface Diagnostic {
  kind: string;
  message: string;
  line?: number;
  column?: number;
  index?: number;
  field?: string;
  help?: string;
}

/** A mistake that `check` found. */
export interface Finding {
  rule: string;
  severity: string;
  message: string;
  help?: string;
  field?: string;
  line: number;
  column: number;
  count: number;
}

export interface Tables {
  initial: Record<string, any>;
  final: Record<string, any>;
}

/** A response has the members of the JSON one, under the same names. */
export interface BaseResponse {
  variables: Tables;
  globals?: Tables;
  diagnostics?: Diagnostic[];
  usage?: { instructions: number; peak_memory_bytes: number };
}

export interface CodeResponse extends BaseResponse {
  success: boolean;
  result: string;
  error: string | null;
}

export interface TextResponse extends BaseResponse {
  text?: string;
  error?: string;
}

/** A message as a chat API takes it. One that is more than a text, such as a call of a tool, is passed on as it is. */
export interface HistoryMessage {
  role: string;
  [member: string]: any;
}

/** One from the history keeps its other members, and a `content` that is no text. */
export interface Message {
  role: "system" | "user" | "assistant" | "tool";
  content: string;
  name?: string;
  [member: string]: any;
}

export interface PromptResponse extends BaseResponse {
  messages: Message[];
  cut?: { messages: number; entries: number; examples: number };
  tokenizer?: string;
  counted_with?: string;
  stored_greeting?: string;
  stored_input?: string;
  timed_lore?: Record<string, Value>;
  assistant_prefill?: string;
  explanation?: Record<string, any>;
}

export interface ReplyResponse extends BaseResponse {
  stored_reply: Message & { extra?: { reasoning?: string } };
}

export interface DisplayResponse extends BaseResponse {
  display: { content: string; reasoning?: string }[];
}
