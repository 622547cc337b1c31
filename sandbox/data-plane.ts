import type { IncomingMessage, ServerResponse } from "node:http";
import { notModelled } from "./arm/protocol";
import { STORAGE_SUFFIX } from "./arm/types/services";
import { VAULT_SUFFIX } from "./arm/types/stored";

/** What the names of vaults and storage accounts end in. */
export const DATA_DOMAINS = [VAULT_SUFFIX, ...["blob", "queue", "file"].map((kind) => `${kind}.${STORAGE_SUFFIX}`)];

export function asksForSettings({ url = "" }: IncomingMessage): boolean {
  return url.includes("restype=service") && url.includes("comp=properties");
}

/** Every vault and storage account, which azurerm must reach once it has made one. They hold nothing. */
export function emptyDataPlane(request: IncomingMessage, response: ServerResponse): void {
  if (request.method === "GET" && asksForSettings(request)) {
    response.writeHead(200, { "Content-Type": "application/xml" }).end("<StorageServiceProperties/>");
    return;
  }
  const error = notModelled(`what ${request.headers.host} holds`);
  response.writeHead(403, { "Content-Type": "application/json" }).end(JSON.stringify({ error }));
}
