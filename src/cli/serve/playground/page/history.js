// The history of a workspace is a list of entries that is only added to. Each has the patch from the work before it to the
// work after it, so an undo and a redo are entries too. The patches are a stored format, which docs/playground.md describes.

const STRIDE = 4096;

/** How many units two texts share. `part` gives a stretch of a text, counted from the end that is compared. */
function shared(before, after, most, part) {
  let count = 0;
  for (const step of [STRIDE, 1]) {
    while (count + step <= most && part(before, count, step) === part(after, count, step)) count += step;
  }
  return count;
}

const isPlain = (value) => typeof value === "object" && value !== null;
const shapeOf = (value) => (Array.isArray(value) ? value.length : Object.keys(value).sort().join());

/** It is null if the two are the same. */
export function patchBetween(before, after) {
  if (before === after) return null;
  if (typeof before === "string" && typeof after === "string") {
    const most = Math.min(before.length, after.length);
    const at = shared(before, after, most, (text, from, count) => text.slice(from, from + count));
    const kept = shared(before, after, most - at, (text, from, count) => text.slice(text.length - from - count, text.length - from));
    // A slice would keep the whole of its text in memory.
    return structuredClone({ at, removed: before.slice(at, before.length - kept), added: after.slice(at, after.length - kept) });
  }
  if (!isPlain(before) || !isPlain(after) || shapeOf(before) !== shapeOf(after)) return { before, after };
  const inner = Object.keys(after).map((key) => [key, patchBetween(before[key], after[key])]);
  const changed = inner.filter(([, patch]) => patch);
  return changed.length ? { inside: Object.fromEntries(changed) } : null;
}

/** `value` as it was before `patch`. */
export function reverted(value, patch) {
  if ("at" in patch) return value.slice(0, patch.at) + patch.removed + value.slice(patch.at + patch.added.length);
  if (!patch.inside) return patch.before;
  const copy = Array.isArray(value) ? [...value] : { ...value };
  for (const [key, inner] of Object.entries(patch.inside)) copy[key] = reverted(value[key], inner);
  return copy;
}

const MOST_ENTRIES = 10_000;
const MOST_CHARACTERS = 100_000_000;

const sizeOf = (value) => (isPlain(value) ? Object.values(value).reduce((sum, inner) => sum + sizeOf(inner), 0) : String(value).length);

export class History {
  /** The steps that can be undone and redone, the next last. A step is a list of entries. */
  done = [];
  undone = [];
  /** The number of the newest entry. */
  last = 0;
  #kept = [];
  #characters = 0;

  add(entry) {
    if (entry.kind === "undo") {
      this.done.pop();
      this.undone.push([entry]);
    } else if (entry.kind === "redo") {
      this.undone.pop();
      this.done.push([entry]);
    } else {
      if (entry.joins && this.done.length) this.done.at(-1).push(entry);
      else this.done.push([entry]);
      this.undone = [];
    }
    this.last = entry.number;
    this.#kept.push({ number: entry.number, size: sizeOf(entry.patch) });
    this.#characters += this.#kept.at(-1).size;
    while (this.#kept.length > MOST_ENTRIES || (this.#characters > MOST_CHARACTERS && this.#kept.length > 1)) {
      this.#characters -= this.#kept.shift().size;
    }
    while (this.done.length && this.done[0].at(-1).number < this.first) this.done.shift();
  }

  /** The number of the oldest entry that is kept. */
  get first() {
    return this.#kept[0]?.number ?? 1;
  }
}
