// A server of 2026-07-28, on stdio or, with the argument `http`, over HTTP.

import { buffer } from "node:stream/consumers";
import { McpServer, acceptedContent, createMcpHandler, inputRequired } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod/v4";
import { count, listen, nameForm, say, wantsHttp } from "./common.js";

const added: string[] = [];
const handler = createMcpHandler(build);

// Over HTTP, each request gets a server of its own.
function build(): McpServer {
  const server = new McpServer({ name: "shop", version: "2" });
  const add = (name: string) => server.registerTool(name, {}, () => say("New."));
  server.registerTool("count", {}, ({ mcpReq }) => count(mcpReq._meta?.progressToken, mcpReq.notify));
  server.registerTool("greet", {}, ({ mcpReq }) => {
    const answer = acceptedContent(mcpReq.inputResponses, "who");
    const inputRequests = { who: inputRequired.elicit(nameForm) };
    return answer ? say(`Hello, ${answer.name}`) : inputRequired({ inputRequests });
  });
  server.registerTool("grow", { inputSchema: z.object({ name: z.string() }) }, ({ name }) => {
    added.push(name);
    add(name);
    handler.notify.toolsChanged();
    return say("Done.");
  });
  server.registerTool("die", {}, () => process.exit(1));
  added.forEach(add);
  return server;
}

if (wantsHttp) {
  listen(async (request, response) => {
    const headers = request.headers as Record<string, string>;
    const body = request.method === "POST" ? (await buffer(request)).toString() : undefined;
    const answer = await handler.fetch(new Request("http://127.0.0.1/mcp", { method: request.method, headers, body }));
    response.writeHead(answer.status, Object.fromEntries(answer.headers)).flushHeaders();
    for await (const chunk of answer.body ?? []) {
      response.write(chunk);
    }
    response.end();
  });
} else {
  serveStdio(build);
}
