// An object of the module, with the way to make it again.

import { Call } from "./call.js";
import { type Native, checked, enter } from "./instance.js";
import { type Slot, fill, makeRoom } from "./slots.js";

/** Makes an object, and gives its number, or 0 if it fails. */
export type Recipe = (native: Native) => number;

export class Handle {
  readonly #slot: Slot = { id: 0, isUsed: true };
  readonly #recipe: Recipe;

  /** `first` makes it this once, if there is a quicker way than the recipe. It is not kept. */
  constructor(recipe: Recipe, first: Recipe = recipe, call: Call = new Call()) {
    this.#recipe = recipe;
    enter(call, (native) => {
      makeRoom(native);
      fill(this.#slot, checked(first(native)));
    });
  }

  id(native: Native): number {
    const slot = this.#slot;
    if (slot.id === 0) fill(slot, checked(this.#recipe(native)));
    slot.isUsed = true;
    return slot.id;
  }
}
