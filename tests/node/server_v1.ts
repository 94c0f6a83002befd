// A server of 2025-11-25, on stdio or, with the argument `http`, with one session over HTTP.

import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { z } from "zod/v4";
import { count, listen, nameForm, say, wantsHttp } from "./common.js";

const server: McpServer = new McpServer({ name: "shop", version: "1" });

server.registerTool("count", {}, (extra) => count(extra._meta?.progressToken, extra.sendNotification));
server.registerTool("greet", {}, async (extra) => {
  const answer = await server.server.elicitInput(nameForm, { relatedRequestId: extra.requestId });
  return say(`Hello, ${answer.content?.name}`);
});
server.registerTool("grow", { inputSchema: { name: z.string() } }, async ({ name }, extra) => {
  server.registerTool(name, {}, () => say("New."));
  // The SDK's own announcement is lost if the client's GET stream is not yet open.
  await extra.sendNotification({ method: "notifications/tools/list_changed" });
  return say("Done.");
});
server.registerTool("die", {}, () => process.exit(1));

if (wantsHttp) {
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: () => crypto.randomUUID() });
  await server.connect(transport);
  listen((request, response) => transport.handleRequest(request, response));
} else {
  await server.connect(new StdioServerTransport());
}
