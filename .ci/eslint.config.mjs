// `.ci/run` copies this to the folder in which it installs ESLint, and runs it from the project's root.

import js from "@eslint/js";
import globals from "globals";

const rules = { "no-empty": ["error", { allowEmptyCatch: true }] };

export default [{ ignores: ["**/vendor/"] }, js.configs.recommended, { languageOptions: { globals: globals.browser }, rules }];
