// The numbers of the objects that the module holds, and when they are let go.
//
// No finalizer is used, because none runs during a loop that does not yield. After so many new objects or bytes, each
// object that was not used since the last sweep is released. If its owner is alive after all, that makes it again.

const NEW_OBJECTS = 2048;
const NEW_BYTES = 16 << 20;

/** `id` is 0 while the module does not hold the object. */
export interface Slot {
  id: number;
  isUsed: boolean;
}

interface Holder {
  release(id: number): void;
  bytesInUse(): number;
}

let held: Slot[] = [];
let newObjects = 0;
let bytesAfterSweep = 0;

export function fill(slot: Slot, id: number): void {
  slot.id = id;
  held.push(slot);
}

/** Is called before a new object is made. One that is made again does not count, so any number can stay in use. */
export function makeRoom(holder: Holder): void {
  if (++newObjects < NEW_OBJECTS && holder.bytesInUse() < bytesAfterSweep + NEW_BYTES) return;
  const kept: Slot[] = [];
  for (const slot of held) {
    if (slot.isUsed) {
      kept.push(slot);
    } else {
      holder.release(slot.id);
      slot.id = 0;
    }
    slot.isUsed = false;
  }
  held = kept;
  newObjects = 0;
  bytesAfterSweep = holder.bytesInUse();
}

export function forgetAll(): void {
  for (const slot of held) slot.id = 0;
  held = [];
  newObjects = 0;
  bytesAfterSweep = 0;
}
