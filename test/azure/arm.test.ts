import { generateKeyPairSync } from "node:crypto";
import { globalAgent } from "node:https";
import { join } from "node:path";
import forge from "node-forge";
import { ArmClient } from "../../lib/clients/azure/arm";
import { resolveCloud } from "../../lib/clients/azure/cloud";
import { refusePlaceholders } from "../../lib/commands/placeholders";
import { loadEnvironment } from "../../lib/config/load";
import { CALLER, mockAzure, refusal } from "../support/azure-mock";
import { certificate } from "../support/loopback";
import { project, scratch, write } from "../support/project";

const tenantId = "11111111-2222-4333-8444-555555555555";
beforeAll(async () => (globalAgent.options.ca = (await certificate()).cert));
afterAll(() => delete globalAgent.options.ca);

async function connect(arm = () => ({}), variables = () => ({})) {
  const azure = await mockAzure(arm);
  return { ...azure, arm: new ArmClient({ tenantId }, resolveCloud({ ...azure.variables, ...variables(azure) })) };
}

function inTurn(...answers) {
  return (request) => {
    const answer = answers.shift();
    return typeof answer === "function" ? answer(request) : answer;
  };
}

function accepted(header, status = 202) {
  return ({ response, origin }) => (response.setHeader(header, `${origin}/operation`), { status, retryAfter: 0 });
}

function file(content) {
  const folder = scratch();
  write(folder, "file", content);
  return join(folder, "file");
}

function pkcs12(password) {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const key = forge.pki.privateKeyFromPem(privateKey.export({ type: "pkcs1", format: "pem" }));
  const cert = Object.assign(forge.pki.createCertificate(), { publicKey: forge.pki.setRsaPublicKey(key.n, key.e) });
  cert.sign(key);
  return forge.util.encode64(forge.asn1.toDer(forge.pkcs12.toPkcs12Asn1(key, cert, password)).getBytes());
}

describe("signs in", () => {
  const OIDC = { ARM_CLIENT_SECRET: "", ARM_USE_OIDC: "true" };
  test.each([
    ["a secret before OIDC", () => ({ ARM_USE_OIDC: "true", ARM_OIDC_TOKEN: "x" }), { client_secret: "right-secret" }],
    [
      "a secret in a file",
      () => ({ ARM_CLIENT_SECRET: "", ARM_CLIENT_SECRET_FILE_PATH: file("s\n") }),
      { client_secret: "s" },
    ],
    [
      "a certificate before a secret",
      () => ({ ARM_CLIENT_CERTIFICATE: pkcs12("p"), ARM_CLIENT_CERTIFICATE_PASSWORD: "p" }),
      { client_assertion: expect.stringMatching(/^eyJ/) },
    ],
    [
      "an OIDC token in a file",
      () => ({ ...OIDC, ARM_OIDC_TOKEN_FILE_PATH: file("jwt\n") }),
      { client_assertion: "jwt" },
    ],
    [
      "a token from GitHub",
      ({ url }) => ({
        ...OIDC,
        ACTIONS_ID_TOKEN_REQUEST_URL: `${url}/github?v=2`,
        ACTIONS_ID_TOKEN_REQUEST_TOKEN: "job",
      }),
      { client_assertion: "Bearer job for api://AzureADTokenExchange" },
    ],
  ])("with %s, once for many requests", async (_name, variables, grant) => {
    const { arm, grants } = await connect(undefined, variables);
    await Promise.all([arm.get("/a", "1"), arm.get("/b", "1")]);
    expect(await arm.caller()).toMatchObject({ objectId: CALLER });
    expect(grants).toEqual([expect.objectContaining(grant)]);
  });

  test.each([
    [
      "a wrong secret",
      { ARM_CLIENT_SECRET: "wrong-secret" },
      /with a client secret\n.*AADSTS7000215.*\n +next: check ARM_CLIENT_ID/,
    ],
    ["a bundle that is none", { ARM_CLIENT_CERTIFICATE: "AAAA" }, /not a PKCS#12 bundle/],
    [
      "OIDC that is not switched on",
      { ARM_CLIENT_SECRET: "", ARM_OIDC_TOKEN: "x", ARM_USE_CLI: "false" },
      /no way to sign in/,
    ],
  ])("or explains %s", async (_name, variables, message) => {
    await expect((await connect(undefined, () => variables)).arm.caller()).rejects.toThrow(message);
  });
});

test("throttling and 5xx are retried, a refusal is not, and 404 means absent", async () => {
  const throttled = { ...refusal(429, "TooManyRequests"), retryAfter: 0 };
  const { arm } = await connect(
    inTurn(throttled, refusal(500, ""), { body: { id: "a" } }, refusal(403, "AuthorizationFailed"), refusal(404, "")),
  );
  expect(await arm.get("/a", "1")).toEqual({ id: "a" });
  await expect(arm.get("/a", "1")).rejects.toMatchObject({ status: 403, code: "AuthorizationFailed" });
  expect(await arm.get("/a", "1")).toBeUndefined();
});

test("a list follows its pages, but takes the token to no other host", async () => {
  const page =
    (value, to) =>
    ({ origin }) => ({ body: { value, nextLink: to && `${to(origin)}/next` } });
  const { arm } = await connect(
    inTurn(
      page([1], String),
      page([2]),
      page([], (origin) => origin.replace("127.0.0.1", "localhost")),
    ),
  );
  expect(await arm.list("/a", "1")).toEqual([1, 2]);
  await expect(arm.list("/a", "1")).rejects.toThrow("will not send its token");
});

test("writes wait for their operation, and report its failure", async () => {
  const running = { body: { status: "InProgress" }, retryAfter: 0 };
  const failed = { body: { status: "Failed", error: { code: "Quota", message: "no room" } } };
  const { arm, calls } = await connect(
    inTurn(
      ...[accepted("azure-asyncoperation", 201), running, { body: { status: "Succeeded" } }, { body: { id: "made" } }],
      ...[accepted("location"), accepted("location"), { status: 204 }],
      ...[accepted("azure-asyncoperation"), failed],
    ),
  );
  expect(await arm.put("/a", "1", {})).toEqual({ id: "made" });
  await arm.delete("/a", "1");
  expect(calls.slice(4)).toEqual(["DELETE /a", "GET /operation", "GET /operation"]);
  await expect(arm.post("/a/run", "1")).rejects.toThrow(/Quota\n +no room/);
});

test("`can` reads roles as Azure does, at the nearest scope that exists", async () => {
  const value = [
    { actions: ["*"], notActions: ["Microsoft.Authorization/*/Write"] },
    { actions: ["Microsoft.Authorization/policyExemptions/*"], dataActions: ["Microsoft.Storage/*/read"] },
  ];
  const { arm } = await connect(({ path }) =>
    path.includes("resourceGroups") ? refusal(404, "ResourceGroupNotFound") : { body: { value } },
  );
  const can = (...args) => arm.can("/subscriptions/s/resourceGroups/g/providers/Microsoft.X/things/t", ...args);
  expect(await can("Microsoft.Authorization/roleAssignments/write")).toBe(false);
  expect(await can("Microsoft.Authorization/policyExemptions/write")).toBe(true);
  expect(await can("Microsoft.Storage/blobs/read", "data")).toBe(true);
  expect(await can("Microsoft.Storage/blobs/write", "data")).toBe(false);
});

test.each([
  [undefined, true],
  ["127.0.0.1.example.test", true],
  ["127.0.0.1:8443", false],
  ["[::1]:8443", false],
])(
  "with the metadata host %s, the Azure CLI may sign in, ids are checked and state must last: %s",
  (host, expected) => {
    const cloud = resolveCloud({ ARM_METADATA_HOSTNAME: host });
    expect(cloud).toMatchObject({ ambientSignIn: expected, checksIds: expected, lasting: expected });
  },
);

test("placeholder ids are refused for Azure alone, each by its field", () => {
  const example = loadEnvironment("dev", project());
  const real = { ...example, subscriptionId: tenantId, tenantId, access: { clusterAdmins: [{ id: CALLER }] } };

  expect(() => refusePlaceholders(example, resolveCloud({}))).toThrow(
    /subscriptionId: .*\n +tenantId: .*\n +access.clusterAdmins\[0\].id: /,
  );
  expect(() => refusePlaceholders(real, resolveCloud({}))).not.toThrow();
  expect(() => refusePlaceholders(example, resolveCloud({ ARM_METADATA_HOSTNAME: "localhost:1" }))).not.toThrow();
});
