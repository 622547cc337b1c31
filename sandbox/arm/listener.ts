import { appendFileSync } from "node:fs";
import type { IncomingMessage, RequestListener } from "node:http";
import { text } from "node:stream/consumers";
import { isRecord, parseJson } from "../../lib/records";
import { type Entra, HOME_TENANT } from "./entra";
import { failure, merge, textField, type ArmRequest, type ArmResponse } from "./protocol";

type Handler = (request: ArmRequest) => Promise<ArmResponse>;

/** Serves Entra and Resource Manager at one origin, and logs each call to the latter as a line of JSON. */
export function azureListener(entra: Entra, handle: Handler, log: string): RequestListener {
  async function answer(incoming: IncomingMessage, origin: string): Promise<ArmResponse> {
    const url = new URL(origin + incoming.url);
    const path = decodeURIComponent(url.pathname).replace(/\/+/g, "/");
    const content = await text(incoming);
    const open = entra.answer(origin, path, new URLSearchParams(content));
    if (open) return open;
    const actor = entra.identify(incoming.headers.authorization);
    if (!actor) {
      const headers = {
        "WWW-Authenticate": `Bearer authorization_uri="${origin}/${HOME_TENANT}", error="invalid_token"`,
      };
      return { ...failure(401, "InvalidAuthenticationToken", "The access token is invalid."), headers };
    }
    const body = content ? parseJson(content) : {};
    if (!isRecord(body)) return failure(400, "InvalidRequestContent", "The request content could not be deserialized.");
    const method = incoming.method ?? "GET";
    const response = await handle({ ...actor, method, path, query: url.searchParams, body });
    const entry = { time: new Date(), caller: actor.caller, method, path, status: response.status };
    appendFileSync(log, `${JSON.stringify(entry)}\n`);
    return response;
  }

  return (incoming, outgoing) => {
    const origin = `https://${incoming.headers.host}`;
    void answer(incoming, origin)
      .catch((error: unknown) => failure(400, "SandboxFailure", error instanceof Error ? error.message : `${error}`))
      .then(({ status, headers = {}, body }) => {
        for (const [name, value] of Object.entries(headers)) {
          outgoing.setHeader(name, value.startsWith("/") ? origin + value : value);
        }
        if (body !== undefined) outgoing.setHeader("Content-Type", "application/json; charset=utf-8");
        outgoing.statusCode = status;
        const nextLink = textField(body, "nextLink");
        outgoing.end(JSON.stringify(nextLink ? merge(body, { nextLink: origin + nextLink }) : body));
      });
  };
}
