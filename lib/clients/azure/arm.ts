import { setTimeout as sleep } from "node:timers/promises";
import type { HttpMethods } from "@azure/core-rest-pipeline";
import type { AccessToken } from "@azure/identity";
import { DrydockError, ExitCode } from "../../errors";
import { resourceId } from "../../model/ids";
import type { Right } from "../../model/rights";
import { parseJson } from "../../records";
import type { Cloud } from "./cloud";
import { type HttpAnswer, sendJson } from "./http";
import { chooseSignIn, type SignIn } from "./sign-in";

export interface AzureResource {
  readonly id: string;
  readonly name: string;
  readonly type?: string;
  readonly location?: string;
  readonly tags?: Readonly<Record<string, string>>;
  readonly properties?: Readonly<Record<string, unknown>>;
}

/** ARM refused a request, or an operation that it had accepted failed. */
export class ArmError extends DrydockError {
  readonly status: number;
  readonly code: string;

  constructor(request: string, { status, body }: HttpAnswer) {
    const { code = "", message = "" } = (body as { error?: { code?: string; message?: string } })?.error ?? {};
    super(`Azure did not ${request}: ${`${status} ${code}`.trim()}`, { details: message ? [message] : [] });
    this.status = status;
    this.code = code;
  }
}

export interface Caller {
  readonly method: string;
  readonly tenantId?: string;
  readonly objectId?: string;
  /** A user's name, or an application's id. */
  readonly name?: string;
}

type Permission = Partial<Record<"actions" | "notActions" | "dataActions" | "notDataActions", string[]>>;

export const STORAGE_API = "2023-05-01";
export const RESOURCES_API = "2021-04-01";

const OPERATION_MINUTES = 30;
const RENEW_EARLY_MS = 120_000;

/** Azure Resource Manager, as the identity that Terraform would use. Nothing is loaded or sent before the first call. */
export class ArmClient {
  private readonly tenantId: string;
  private session?: Promise<SignIn>;
  private token?: Promise<AccessToken>;
  private readonly permissions = new Map<string, Promise<Permission[]>>();

  /** @param environment Its tenant wins over ARM_TENANT_ID, as it does in the stacks' provider blocks. */
  constructor(
    environment: { readonly tenantId: string },
    private readonly cloud: Cloud,
  ) {
    this.tenantId = environment.tenantId;
  }

  /** Undefined on 404. An `id` may carry a query. */
  async get<T = AzureResource>(id: string, apiVersion: string): Promise<T | undefined> {
    const answer = await this.send("GET", versioned(id, apiVersion));
    return answer.status === 404 ? undefined : (objectIn(`read ${id}`, answer) as T);
  }

  /** Every page. Empty when the parent does not exist. */
  async list<T = AzureResource>(id: string, apiVersion: string): Promise<T[]> {
    return (await this.pages<T>(versioned(id, apiVersion))) ?? [];
  }

  /** Resolves with the resource once it is provisioned. */
  async put<T = AzureResource>(id: string, apiVersion: string, body: unknown): Promise<T> {
    const { answer, waited } = await this.change("PUT", `write ${id}`, versioned(id, apiVersion), body);
    return objectIn(`write ${id}`, waited ? await this.send("GET", versioned(id, apiVersion)) : answer) as T;
  }

  async post<T = unknown>(id: string, apiVersion: string, body?: unknown): Promise<T> {
    return (await this.change("POST", `run ${id}`, versioned(id, apiVersion), body)).answer.body as T;
  }

  /** Resolves once the resource is gone, which it may be already. */
  async delete(id: string, apiVersion: string): Promise<void> {
    await this.change("DELETE", `delete ${id}`, versioned(id, apiVersion)).catch((error: unknown) => {
      if (!(error instanceof ArmError && error.status === 404)) throw error;
    });
  }

  /** Whether the caller's roles allow an action. Deny assignments and conditions are not seen. */
  async can(scope: string, action: string, plane: "control" | "data" = "control"): Promise<boolean> {
    const covers = (patterns: string[] = []): boolean =>
      patterns.some((pattern) =>
        new RegExp(`^${pattern.replace(/[^\w*/]/g, "\\$&").replaceAll("*", ".*")}$`, "i").test(action),
      );
    return (await this.permissionsAt(scope)).some((role) =>
      plane === "data"
        ? covers(role.dataActions) && !covers(role.notDataActions)
        : covers(role.actions) && !covers(role.notActions),
    );
  }

  /** Those of the rights that the caller lacks, each with only the actions that are missing. */
  async missing(rights: readonly Right[]): Promise<Right[]> {
    const checked = rights.map(async (right) => {
      const allowed = await Promise.all(right.actions.map((action) => this.can(right.scope, action, right.plane)));
      return { ...right, actions: right.actions.filter((_, index) => !allowed[index]) };
    });
    return (await Promise.all(checked)).filter(({ actions }) => actions.length > 0);
  }

  /** Signs in, and says as whom. */
  async caller(): Promise<Caller> {
    const [, payload = ""] = (await this.bearer()).split(".");
    const { method } = await this.connect();
    // A token's format is not a promise to its bearer.
    const claims = parseJson<Record<string, string>>(Buffer.from(payload, "base64url")) ?? {};
    const name = claims.upn ?? claims.unique_name ?? claims.appid;
    return { method, tenantId: claims.tid, objectId: claims.oid, name };
  }

  /** A scope that does not exist yet will inherit from the nearest one that does. */
  private permissionsAt(scope: string): Promise<Permission[]> {
    const read = async (): Promise<Permission[]> => {
      const found = await this.pages<Permission>(
        versioned(resourceId(scope, "Microsoft.Authorization/permissions"), "2022-04-01"),
      );
      const parent = scope.replace(/(\/providers\/[^/]+)?\/[^/]+\/[^/]+$/, "");
      return found ?? (parent && parent !== scope ? this.permissionsAt(parent) : []);
    };
    const permissions = this.permissions.get(scope) ?? unlessRefused(read()).then((found) => found ?? []);
    this.permissions.set(scope, permissions);
    return permissions;
  }

  private async pages<T>(first: string): Promise<T[] | undefined> {
    const items: T[] = [];
    const seen = new Set<string>();
    for (let next: string | undefined = first; next && !seen.has(next);) {
      seen.add(next);
      const answer = await this.send("GET", next);
      if (answer.status === 404 && next === first) return undefined;
      const page = objectIn(`list ${first.split("?")[0]}`, answer) as { value?: T[]; nextLink?: string };
      items.push(...(page.value ?? []));
      next = page.nextLink;
    }
    return items;
  }

  /** Sends a write, and follows its asynchronous operation to the end. */
  private async change(
    method: HttpMethods,
    request: string,
    url: string,
    body?: unknown,
  ): Promise<{ answer: HttpAnswer; waited: boolean }> {
    let answer = succeeded(request, await this.send(method, url, body));
    const operation = answer.headers.get("azure-asyncoperation");
    const location = answer.status === 202 ? answer.headers.get("location") : undefined;
    const poll = operation ?? location;
    if (!poll) return { answer, waited: false };
    for (const deadline = Date.now() + OPERATION_MINUTES * 60_000; Date.now() < deadline;) {
      await sleep(Math.min(Math.max(Number(answer.headers.get("retry-after") ?? 1) || 0, 0.1), 30) * 1000);
      answer = succeeded(request, await this.send("GET", poll));
      const state = operation ? (answer.body as { status?: string })?.status : answer.status !== 202 && "Succeeded";
      if (state === "Failed" || state === "Canceled") throw new ArmError(request, answer);
      if (state !== "Succeeded") continue;
      const result = method === "POST" && operation && location;
      return { answer: result ? succeeded(request, await this.send("GET", result)) : answer, waited: true };
    }
    const summary = `Azure has not managed to ${request} in ${OPERATION_MINUTES} minutes`;
    throw new DrydockError(summary, { next: "repeat the command" }, ExitCode.timedOut);
  }

  private async send(method: HttpMethods, address: string, body?: unknown): Promise<HttpAnswer> {
    const { resourceManager } = await this.cloud.endpoints();
    const url = new URL(address, resourceManager);
    if (url.origin !== resourceManager) {
      throw new DrydockError(`Azure pointed to ${url.host}, where drydock will not send its token`);
    }
    return sendJson(method, url.href, { bearer: await this.bearer(), body });
  }

  private connect(): Promise<SignIn> {
    return (this.session ??= chooseSignIn(this.cloud, this.tenantId));
  }

  private async bearer(): Promise<string> {
    const { credential, method, fix } = await this.connect();
    const { resourceManager } = await this.cloud.endpoints();
    const fetchToken = async (): Promise<AccessToken> => {
      try {
        const token = await credential.getToken(`${resourceManager}/.default`, {
          abortSignal: AbortSignal.timeout(90_000),
        });
        if (token) return token;
        throw new Error("no token was issued");
      } catch (error) {
        const [cause = ""] = (error as Error).message.trim().split(/\r?\n/);
        throw new DrydockError(`cannot sign in to Azure with ${method}`, { details: [cause], next: fix });
      }
    };
    const used = (this.token ??= fetchToken());
    if ((await used).expiresOnTimestamp < Date.now() + RENEW_EARLY_MS && this.token === used) this.token = fetchToken();
    return (await this.token).token;
  }
}

function versioned(id: string, apiVersion: string): string {
  return `${id}${id.includes("?") ? "&" : "?"}api-version=${apiVersion}`;
}

function succeeded(request: string, answer: HttpAnswer): HttpAnswer {
  if (answer.status >= 200 && answer.status < 300) return answer;
  throw new ArmError(request, answer);
}

function objectIn(request: string, answer: HttpAnswer): object {
  const { body } = succeeded(request, answer);
  if (typeof body === "object" && body !== null) return body;
  throw new DrydockError(`Azure did not ${request}: its answer is not JSON`, { next: "check any proxy on the way" });
}

/** Undefined in place of ARM's refusal to answer. */
export function unlessRefused<Answer>(answer: Promise<Answer>): Promise<Answer | undefined> {
  return answer.catch((error: unknown) => {
    if (error instanceof ArmError && error.status === 403) return undefined;
    throw error;
  });
}
