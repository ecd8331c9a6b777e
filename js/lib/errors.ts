/** Where an error is, and what to do about it. */
export interface ErrorDetails {
  line?: number;
  column?: number;
  help?: string;
  field?: string;
  cause?: unknown;
}

/**
 * Code was refused, failed or reached a limit, or the data given for it is unusable.
 *
 * A host function can throw one to fail under a name of Python's, as in `new HognoseError("KeyError", "no such item")`.
 */
export class HognoseError extends Error {
  override readonly name = "HognoseError";
  /** A name such as `TypeError`, `NotAllowedError` or `LimitError`. */
  readonly kind: string;
  /** What went wrong. `message` is this, with the kind, the place and the help. */
  readonly reason: string;
  /** The line in the source, from 1. */
  readonly line: number | undefined;
  /** The character in that line, from 1. */
  readonly column: number | undefined;
  /** What to write instead. */
  readonly help: string | undefined;
  /** The prompt, the card's field, the lore entry or the script that it is in. */
  readonly field: string | undefined;
  /** From `map`: the row, from 0. */
  row: number | undefined;

  constructor(kind: string, reason: string, details: ErrorDetails = {}) {
    const { line, column, help, field } = details;
    const place = line ? ` (line ${line}, column ${column})` : "";
    super(`${kind}: ${reason}${place}${help ? `; ${help}` : ""}`, "cause" in details ? { cause: details.cause } : undefined);
    this.kind = kind;
    this.reason = reason;
    this.line = line;
    this.column = column;
    this.help = help;
    this.field = field;
  }
}

/** @internal */
export function refusal(reason: string, details?: ErrorDetails): HognoseError {
  return new HognoseError("RequestError", reason, details);
}

/** @internal The name and the message of anything that was thrown. Asking for them can throw in turn. */
export function describe(thrown: unknown): [name: string, message: string] {
  try {
    if (thrown instanceof HognoseError) return [thrown.kind, thrown.reason];
    const { name, message } = Object(thrown) as Partial<Error>;
    return message === undefined ? ["Error", String(thrown)] : [String(name ?? "Error"), String(message)];
  } catch {
    return ["Error", "something was thrown that has no text"];
  }
}

/** @internal */
export function requireString(value: unknown, what: string): string {
  if (typeof value !== "string") throw refusal(`${what} must be a string`);
  return value;
}
