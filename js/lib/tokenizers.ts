// Importing this lets every engine count tokens with cl100k_base and o200k_base.

import { instantiate } from "#wasm/tokenizers";

import { HognoseError, describe } from "./errors.js";
import { supply } from "./instance.js";

let instance: ReturnType<typeof instantiate> | undefined;

function countTokens(tokenizer: string, text: string): number {
  try {
    return (instance ??= instantiate()).count(tokenizer, text);
  } catch (thrown) {
    instance = undefined;
    throw new HognoseError("LimitError", describe(thrown)[1]);
  }
}

supply({ countTokens });
