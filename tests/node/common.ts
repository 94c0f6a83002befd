// What the servers of both SDK versions share.

import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";

export const wantsHttp: boolean = process.argv[2] === "http";

export const nameForm = {
  message: "Who?",
  requestedSchema: { type: "object" as const, properties: { name: { type: "string" as const } } },
};

export function say(text: string): { content: { type: "text"; text: string }[] } {
  return { content: [{ type: "text", text }] };
}

interface Progress {
  method: "notifications/progress";
  params: { progressToken: string | number; progress: number; total: number; message: string };
}

export async function count(token: string | number | undefined, send: (report: Progress) => Promise<void>) {
  for (const progress of [1, 2]) {
    const params = { progressToken: token ?? "", progress, total: 2, message: "Busy" };
    await send({ method: "notifications/progress", params });
  }
  return say("Done.");
}

// Listens on a free port of loopback, and prints the URL.
export function listen(listener: RequestListener): void {
  const http = createServer(listener).listen(0, "127.0.0.1", () => {
    console.log(`http://127.0.0.1:${(http.address() as AddressInfo).port}/mcp`);
  });
}
