// Starts the official conformance suite. It imports `globSync`, which Node.js 20 lacks and no scenario calls.

import { register } from "node:module";

function moduleOf(source: string): string {
  return `data:text/javascript,${encodeURIComponent(source)}`;
}

const suite: string = import.meta.resolve("@modelcontextprotocol/conformance/dist/index.js");
const fs: string = moduleOf(`export * from "node:fs"; export { default } from "node:fs"; export let globSync;`);
register(
  moduleOf(`export const resolve = (name, context, next) =>
    next(name === "fs" && context.parentURL === ${JSON.stringify(suite)} ? ${JSON.stringify(fs)} : name, context);`),
);
await import(suite);
