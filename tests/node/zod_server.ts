// A server on stdio whose schemas are those that zod writes for everyday types.
// With the argument `3` it uses zod 3, which writes other forms.

import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z as z3 } from "zod/v3";
import { z as z4 } from "zod/v4";
import { say } from "./common.js";

const isOld: boolean = process.argv[2] === "3";
// The two versions agree on all that is used here, apart from `hostname`.
const z = (isOld ? z3 : z4) as typeof z4;
const server: McpServer = new McpServer({ name: "orders", version: "1" });

const amount = z.string().regex(/^(?!0\d)\d+(\.\d{1,2})?$/);
server.registerTool("pay", { inputSchema: { amount } }, (input) => say(input.amount));

const host = isOld ? z.string().regex(/^(?=.{1,253}$)([a-z0-9-]+\.)*[a-z0-9-]+$/) : z.hostname();
server.registerTool("ping", { inputSchema: { host } }, (input) => say(input.host));

const to = z.tuple([z.number().int(), z.string()]);
server.registerTool("move", { inputSchema: { to } }, (input) => say(input.to.join("")));

const text = () => z.string().optional().nullable();
const change = z.object({ title: text(), note: text() });
server.registerTool("update", { inputSchema: { change } }, (input) => say(JSON.stringify(input.change)));

await server.connect(new StdioServerTransport());
