// Importing this lets a pattern name a character, as in `\N{BULLET}`.

import { instantiate } from "#wasm/unicode_names";

import { supply } from "./instance.js";

supply({ findCharacter: instantiate().character });
