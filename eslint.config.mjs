import js from "@eslint/js";

export default [
  { ignores: ["target", "dist"] },
  js.configs.recommended,
  // The page's scripts share one scope. TypeScript checks their names.
  { rules: { "no-undef": "off" } },
  {
    files: ["page/*.js"],
    languageOptions: { sourceType: "script" },
    rules: { "no-unused-vars": ["error", { vars: "local" }] },
  },
];
