// What each of the caller's values reads as.

import { refusal } from "./errors.js";

export const enum Shape {
  Scalar,
  Date,
  /** An array or a typed array. */
  List,
  Set,
  /** An object, which shows its own enumerable properties. */
  Record,
  Map,
  /** An instance of a class that has `toJSON`, which shows what that gives. */
  Converted,
  NotData,
}

/** An object whose shape is `Record` or `Map`. */
export type Table = object;

export type Step = string | number;

/** Stands for what is at a path, where only the whole variable can tell. */
export const UNREAD = Symbol();

const { propertyIsEnumerable, toString } = Object.prototype;

export function isPlain(value: object): boolean {
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null;
}

/** As `Date` or `Promise`. Unlike `instanceof`, it also knows those of another realm. */
export function typeName(value: unknown): string {
  return typeof value === "object" ? toString.call(value).slice(8, -1) : typeof value;
}

export function shapeOf(value: unknown): Shape {
  if (typeof value === "function" || typeof value === "symbol") return Shape.NotData;
  if (typeof value !== "object" || value === null) return Shape.Scalar;
  if (Array.isArray(value)) return Shape.List;
  if (isPlain(value)) return Shape.Record;
  const name = typeName(value);
  if (name === "Date") return Shape.Date;
  if (name === "Map") return Shape.Map;
  if (name === "Set") return Shape.Set;
  if (ArrayBuffer.isView(value) && name !== "DataView") return Shape.List;
  if (typeof (value as { toJSON?: unknown }).toJSON === "function") return Shape.Converted;
  return name === "Object" ? Shape.Record : Shape.NotData;
}

export function converted(value: unknown): unknown {
  return (value as { toJSON(): unknown }).toJSON();
}

const NO_VARIABLES = Object.freeze({});

/** The table in a `variables` argument. */
export function tableOf(variables: unknown): Table {
  if (variables === undefined || variables === null) return NO_VARIABLES;
  let table = variables as Table;
  let shape = shapeOf(table);
  if (shape === Shape.Converted) {
    table = converted(table) as Table;
    shape = shapeOf(table);
  }
  if (shape !== Shape.Record && shape !== Shape.Map) throw refusal("'variables' must be an object");
  return table;
}

/** It is undefined if the table has no such member of its own. */
export function memberOf(table: Table, name: string): unknown {
  if (!isPlain(table) && typeName(table) === "Map") return (table as Map<unknown, unknown>).get(name);
  return propertyIsEnumerable.call(table, name) ? (table as Record<string, unknown>)[name] : undefined;
}

export function namesOf(table: Table): string[] {
  if (typeName(table) !== "Map") return Object.keys(table);
  return [...(table as Map<unknown, unknown>).keys()].filter((name) => typeof name === "string");
}

/** An assignment would take `__proto__` for the prototype. */
export function setMember(object: Record<string, unknown>, name: string, value: unknown): void {
  if (name === "__proto__") Object.defineProperty(object, name, { value, writable: true, enumerable: true, configurable: true });
  else object[name] = value;
}

/** What is at a path that a run reads: a value, undefined or `UNREAD`. */
export function follow(table: Table, path: readonly Step[]): unknown {
  let value: unknown = table;
  for (const step of path) {
    const shape = shapeOf(value);
    if (typeof step === "string" && (shape === Shape.Record || shape === Shape.Map)) {
      value = memberOf(value as Table, step);
      if (value === undefined) return undefined;
    } else if (typeof step === "number" && Array.isArray(value)) {
      if (step >= value.length || step < -value.length) return undefined;
      value = value.at(step) ?? null;
    } else {
      return UNREAD;
    }
  }
  return value;
}

/**
 * As `follow`, for a path that the run may never come to, so it calls no getter. It is undefined only if the variable
 * itself is missing.
 */
export function followAhead(table: Table, path: readonly Step[]): unknown {
  let value: unknown = table;
  for (let at = 0; at < path.length; at++) {
    const step = path[at];
    const isContainer = typeof step === "string" ? shapeOf(value) === Shape.Record : Array.isArray(value);
    if (!isContainer) return UNREAD;
    const property = Object.getOwnPropertyDescriptor(value, step);
    if (property === undefined) return at === 0 ? undefined : UNREAD;
    value = property.value;
    if (value === undefined || !property.enumerable) return UNREAD;
  }
  return value;
}
