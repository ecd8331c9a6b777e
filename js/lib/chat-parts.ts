// The parts of a chat, as they are kept for making it again.

import { refusal } from "./errors.js";
import { Card, Lorebook, RegexScripts } from "./files.js";
import type { Handle } from "./handle.js";
import { dataBytes } from "./importer.js";
import type { Native } from "./instance.js";
import { Shape, memberOf, namesOf, shapeOf, tableOf } from "./shapes.js";
import { joined } from "./writer.js";

/** Gives the bytes of an object that sets one part. Those that name files differ whenever a file was made again. */
type Part = (native: Native) => Uint8Array;

/** By name, in the order in which they were last set. A setting is a part of its own. */
export type Parts = Map<string, Part>;

/** The parts that each call brings, so that a chat follows their switches. */
const LINKED = ["namedLorebooks", "lorebooks", "regexScripts"];

function fixed(bytes: Uint8Array): Part {
  return () => bytes;
}

function listOf(value: unknown, name: string): unknown[] {
  if (!Array.isArray(value)) throw refusal(`'${name}' must be an array`);
  return value;
}

function recordOf(value: unknown, name: string): Record<string, unknown> {
  const table = tableOf(value, name);
  return Object.fromEntries(namesOf(table).map((member) => [member, memberOf(table, member)]));
}

function groupPart(group: Record<string, unknown>): Part {
  const { members, ...given } = group;
  const cards = listOf(members, "members").map(Card.handleOf);
  dataBytes(given);
  const rest = JSON.parse(JSON.stringify(given)) as object;
  return (native) => dataBytes({ group: { ...rest, members: cards.map((card) => card.id(native)) } });
}

function cardPart(card: Handle): Part {
  return (native) => dataBytes({ card: card.id(native) });
}

function listPart(name: string, items: (Handle | string)[]): Part {
  return (native) => dataBytes({ [name]: items.map((item) => (typeof item === "string" ? item : item.id(native))) });
}

function namedBooksPart(books: [string, Handle][]): Part {
  return (native) => dataBytes({ namedLorebooks: new Map(books.map(([name, book]) => [name, book.id(native)])) });
}

function partOf(name: string, value: unknown): Part {
  switch (name) {
    case "card":
      return cardPart(Card.handleOf(value));
    case "group":
      return groupPart(recordOf(value, name));
    case "lorebooks":
      return listPart(name, listOf(value, name).map((book) => (typeof book === "string" ? book : Lorebook.handleOf(book))));
    case "regexScripts":
      return listPart(name, listOf(value, name).map(RegexScripts.handleOf));
    case "namedLorebooks":
      return namedBooksPart(Object.entries(recordOf(value, name)).map(([key, book]) => [key, Lorebook.handleOf(book)]));
    default:
      return fixed(dataBytes({ [name]: value }));
  }
}

/** A setting that is an object adds to the earlier one, and null changes nothing. */
function addSettings(parts: Parts, settings: Record<string, unknown>): void {
  const add = (key: string[], setting: object): void => void parts.set(JSON.stringify(key), fixed(dataBytes({ settings: setting })));
  for (const [name, value] of Object.entries(settings)) {
    if ([Shape.Record, Shape.Map, Shape.Converted].includes(shapeOf(value))) {
      for (const [member, inner] of Object.entries(recordOf(value, name))) if (inner != null) add([name, member], { [name]: { [member]: inner } });
    } else if (value != null) {
      add([name], { [name]: value });
    }
  }
}

export function partsOf(given: unknown): Parts {
  const parts: Parts = new Map();
  for (const [name, value] of Object.entries(recordOf(given, "parts"))) {
    if (value === undefined || value === null) continue;
    if (name === "settings") addSettings(parts, recordOf(value, name));
    else parts.set(name, partOf(name, value));
  }
  return parts;
}

export function merged(earlier: Parts, later: Parts): Parts {
  const parts = new Map(earlier);
  for (const [name, part] of later) {
    if (name === "card" || name === "group") parts.delete(name === "card" ? "group" : "card");
    parts.delete(name);
    parts.set(name, part);
  }
  return parts;
}

/** The bytes of the parts that the module keeps in the chat. */
export function ownBytes(parts: Parts, native: Native): Uint8Array {
  return joined([...parts].filter(([name]) => !LINKED.includes(name)).map(([, part]) => part(native)));
}

export function linkedBytes(parts: Parts, native: Native): Uint8Array {
  return joined(LINKED.flatMap((name) => parts.get(name)?.(native) ?? []));
}
