import { createRequire } from "node:module";

// The packages are installed in .tools/, where an import would not look.
const js = createRequire(new URL("../.tools/node/", import.meta.url))("@eslint/js");

export default [
  js.configs.recommended,
  // tsc knows the browser's globals, and reports an undefined name.
  { rules: { "no-undef": "off", eqeqeq: "error", "no-eval": "error", "prefer-const": "error" } },
];
