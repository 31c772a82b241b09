import typescript from "typescript-eslint";

export default [
  ...typescript.configs.strict,
  { rules: { eqeqeq: "error", "no-restricted-properties": ["error", { property: "innerHTML" }] } },
];
