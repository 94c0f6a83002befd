// Uses the suite's shop, and prints what it saw. Arguments: a mode, then a URL or a program.
// The mode `v1` uses version 1 of the SDK; `legacy` and `auto` use version 2.

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as StdioV1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as HttpV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { type CallToolResult, ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

type Result = Pick<CallToolResult, "content" | "isError"> & { structuredContent?: unknown };

interface Shop {
  version: string | undefined;
  client: Client | ClientV1;
  call(name: string, input?: Record<string, unknown>): Promise<Result>;
}

const [mode, target, ...args] = process.argv.slice(2);
const url: URL | undefined = target.startsWith("http://") ? new URL(target) : undefined;
const program = { command: target, args, env: { TOOLWRIGHT_CHILD: "1" } };
const info = { name: "visitor", version: "1" };
const accept = () => ({ action: "accept" as const, content: {} });
const reports: number[] = [];

let onChanged: () => void = () => {};
const announced = new Promise<void>((resolve) => (onChanged = resolve));
const options = { capabilities: { elicitation: { form: {} } }, listChanged: { tools: { onChanged } } };
// With `onprogress`, the SDK asks for progress.
const callOptions = { onprogress: () => {}, timeout: 3_600_000 };

// The SDK drops a report that it reads together with the result, so they are taken from the transport.
function noteProgress<Message extends object>(transport: { onmessage?: (message: Message) => void }): void {
  const deliver = transport.onmessage;
  transport.onmessage = (message) => {
    const { method, params } = message as { method?: string; params: { progress: number } };
    if (method === "notifications/progress") {
      reports.push(params.progress);
    }
    deliver?.(message);
  };
}

async function connectV1(): Promise<Shop> {
  const client = new ClientV1(info, options);
  client.setRequestHandler(ElicitRequestSchema, accept);
  let version: string | undefined;
  const transport = url ? new HttpV1(url) : new StdioV1(program);
  const setVersion = transport instanceof HttpV1 ? transport.setProtocolVersion.bind(transport) : undefined;
  // This version of the SDK tells only the transport what was agreed.
  const setProtocolVersion = (agreed: string): void => {
    version = agreed;
    setVersion?.(agreed);
  };
  Object.assign(transport, { setProtocolVersion });
  await client.connect(transport);
  noteProgress(transport);
  const call: Shop["call"] = (name, input) =>
    client.callTool({ name, arguments: input }, undefined, callOptions) as Promise<Result>;
  return { version, client, call };
}

async function connectV2(): Promise<Shop> {
  const client = new Client(info, { ...options, versionNegotiation: { mode: mode === "auto" ? "auto" : "legacy" } });
  client.setRequestHandler("elicitation/create", accept);
  const transport = url ? new StreamableHTTPClientTransport(url) : new StdioClientTransport(program);
  await client.connect(transport);
  noteProgress(transport);
  const call: Shop["call"] = (name, input) => client.callTool({ name, arguments: input }, callOptions) as Promise<Result>;
  return { version: client.getNegotiatedProtocolVersion(), client, call };
}

function show(label: string, value: unknown): void {
  console.log(label, JSON.stringify(value, ["count", "name", "parts", "result"]));
}

const { version, client, call } = await (mode === "v1" ? connectV1() : connectV2());
console.log(version);
console.log("title", (await client.listTools()).tools[0].title);
const results: Result[] = [await call("stock"), await call("search"), await call("find"), await call("count", { to: 3 })];
show("data", results.map((result) => result.structuredContent));
show("progress", reports);
const blocks = (await call("invoice")).content;
show("documents", blocks.flatMap((block) => (block.type === "resource" ? [block.resource.mimeType] : [])));
show("refunded", !(await call("refund")).isError);
const isLive: boolean = client.getServerCapabilities()?.tools?.listChanged === true;
if (isLive) {
  await call("grow");
  await announced;
}
show("announced", isLive && (await client.listTools()).tools.some((tool) => tool.name === "added"));
await client.close();
