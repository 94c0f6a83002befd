// Runs the bare runtime as wasm32-unknown-unknown. `.ci/wasm` builds the module first.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";
import { Tools, register_with_timeout, render_nested } from "#wasm";

const shout = (text: string): Promise<string> => setImmediate(text.toUpperCase());

async function call(name: string, input: object, tools: Tools = new Tools(shout)): Promise<string> {
  const tool_calls = [{ id: "1", function: { name, arguments: JSON.stringify(input) } }];
  const [text] = await tools.dispatch(JSON.stringify({ choices: [{ message: { tool_calls } }] }));
  return text;
}

function chain(links: number): object {
  return { kind: "Link", next: links > 1 ? chain(links - 1) : null };
}

test("an async tool awaits a promise", async () => {
  assert.equal(await call("ask", { question: "hi" }), "HI");
});

test("a stream awaits promises", async () => {
  assert.equal(await call("ask_each", { questions: ["a", "b"] }), '["A","B"]');
});

test("a plain tool runs", async () => {
  assert.equal(await call("add", { a: 2, b: 3 }), "5");
});

test("a trait's async method is a tool", async () => {
  assert.equal(await call("echo", { word: "hi" }), "HI");
});

test("a dynamic tool awaits a promise after its approval", async () => {
  assert.equal(await call("dynamic", {}), "DYNAMIC");
});

test("a method runs after its approval", async () => {
  assert.equal(await call("note", { text: "allow" }), "1");
});

test("the approver sees an async preview", async () => {
  assert.match(await call("note", { text: "deny" }), /denied and did not run/);
});

test("an argument out of bounds is refused", async () => {
  assert.match(await call("add", { a: 2, b: 11 }), /at most 10/);
});

test("a number too wide for usize is refused", async () => {
  assert.match(await call("add", { a: 2 ** 32, b: 0 }), /at most 4294967295/);
});

test("call keys come from JavaScript's randomness", async (context) => {
  context.mock.method(globalThis.crypto, "getRandomValues", (bytes: Uint8Array) => bytes.fill(7));
  assert.equal(await call("key", {}), "7".repeat(20));
});

test("a type reads no part of arguments that are refused", async () => {
  assert.match(await call("forward", { route: { from: ["x"], to: 1 } }), /route\.to/);
});

test("lints try no type on made-up values", () => {
  assert.doesNotThrow(() => new Tools(shout).count_lints());
});

test("the deepest arguments fit the stack", async () => {
  assert.equal(await call("count", { chain: chain(99) }), "99");
});

test("deeper arguments are refused", async () => {
  assert.match(await call("count", { chain: chain(1000) }), /100 levels/);
});

test("a response that is too deep is an error", async () => {
  await assert.rejects(new Tools(shout).dispatch("[".repeat(100_000)), { name: "Error" });
});

test("the deepest schema fits the stack", () => {
  assert.doesNotThrow(() => render_nested(31));
});

test("a deeper schema is an error", () => {
  assert.throws(() => render_nested(127), /more than 32 levels deep/);
});

test("a tool with a timeout is refused by the registry", () => {
  assert.throws(register_with_timeout, /remove its `timeout`/);
});

test("a registry's timeout refuses the call", async () => {
  const tools = new Tools(shout).with_timeout();
  assert.match(await call("add", { a: 2, b: 3 }, tools), /not run: `timeout` needs/);
});

test("max_wait refuses the call", async () => {
  assert.match(await new Tools(shout).with_max_wait("add", '{"a":2,"b":3}'), /not run: `max_wait` needs/);
});
