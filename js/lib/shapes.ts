// What each of the caller's values reads as.

import { describe, refusal } from "./errors.js";

export const enum Shape {
  Scalar,
  Date,
  /** An array or a typed array. */
  List,
  Set,
  /** An object, which shows its own enumerable properties. */
  Record,
  Map,
  /** An object that has `toJSON`, which shows what that gives. */
  Converted,
  NotData,
}

/** An object whose shape is `Record` or `Map`. */
export type Table = object;

export type Step = string | number;

/** Stands for what is at a path, where only the whole variable can tell. */
export const UNREAD = Symbol();

const { propertyIsEnumerable, toString } = Object.prototype;

/** Whether it is no instance of a class. Another realm has an `Object.prototype` of its own. */
export function isPlain(value: object): boolean {
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** As `Date` or `Promise`. Unlike `instanceof`, it also knows those of another realm. */
export function typeName(value: unknown): string {
  return typeof value === "object" ? toString.call(value).slice(8, -1) : typeof value;
}

export function shapeOf(value: unknown): Shape {
  const shape = ownShapeOf(value);
  if (shape === Shape.Scalar || shape === Shape.Date) return shape;
  // That of a `Buffer` only wraps its bytes.
  return typeof (value as { toJSON?: unknown }).toJSON === "function" && !ArrayBuffer.isView(value) ? Shape.Converted : shape;
}

/** Its shape without `toJSON`, which is applied only once. */
export function ownShapeOf(value: unknown): Shape {
  if (typeof value === "function" || typeof value === "symbol") return Shape.NotData;
  if (typeof value !== "object" || value === null) return Shape.Scalar;
  if (Array.isArray(value)) return Shape.List;
  if (isPlain(value)) return Shape.Record;
  const name = typeName(value);
  if (name === "Date") return Shape.Date;
  if (name === "Map") return Shape.Map;
  if (name === "Set") return Shape.Set;
  if (ArrayBuffer.isView(value) && name !== "DataView") return Shape.List;
  return name === "Object" ? Shape.Record : Shape.NotData;
}

export function converted(value: unknown): unknown {
  return (value as { toJSON(): unknown }).toJSON();
}

const NO_VARIABLES = Object.freeze({});

/** The table in an argument such as `variables`. */
export function tableOf(given: unknown, name: string = "variables"): Table {
  if (given === undefined || given === null) return NO_VARIABLES;
  let table = given as Table;
  let shape: Shape;
  try {
    shape = shapeOf(table);
    if (shape === Shape.Converted) {
      table = converted(table) as Table;
      shape = ownShapeOf(table);
    }
  } catch (cause) {
    throw refusal(`reading '${name}' threw ${describe(cause).join(": ")}`, { cause });
  }
  if (shape !== Shape.Record && shape !== Shape.Map) throw refusal(`'${name}' must be an object, and not of the type ${typeName(table)}`);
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
    } else if (typeof step === "number" && shape === Shape.List && Array.isArray(value)) {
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
    // `tableOf` has looked for the table's own `toJSON`.
    const shape = at === 0 ? ownShapeOf(value) : shapeOf(value);
    if (shape !== (typeof step === "string" ? Shape.Record : Shape.List)) return UNREAD;
    const property = Object.getOwnPropertyDescriptor(value, step);
    if (property === undefined) return at === 0 ? undefined : UNREAD;
    if (property.value === undefined || !property.enumerable) return UNREAD;
    // A proxy may give something other than what its target holds.
    value = (value as Record<Step, unknown>)[step];
    if (value === undefined) return UNREAD;
  }
  return value;
}
