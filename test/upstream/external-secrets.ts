import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { parseAllDocuments } from "yaml";
import { until } from "../../sandbox/cluster/api";
import { startProcess } from "../../sandbox/process";
import { selfSignedCertificate } from "../../sandbox/tls";
import { listen, serve, writeKubeconfig } from "../support/loopback";
import { scratch, write } from "../support/project";
import { upstream } from "./programs";

export const NEEDED = ["bin/external-secrets", "external-secrets"];
export const VAULT = "kv-test";
const ENTRA = "login.microsoftonline.com";
const HOSTS = [ENTRA, `${VAULT}.vault.azure.net`];

/** Entra and one vault. A client id is trusted for the account `drydock-vault` in the namespace of the same name. */
function answer(azure, { request, body }) {
  const { pathname } = new URL(request.url, "https://mock");
  const base = `https://${ENTRA}/${pathname.split("/")[1]}`;
  if (pathname.endsWith("/openid-configuration")) {
    const endpoints = { authorization_endpoint: `${base}/authorize`, token_endpoint: `${base}/token` };
    return { body: { ...endpoints, issuer: `${base}/v2.0` } };
  }
  if (pathname.endsWith("/token")) {
    const { client_id: client, client_assertion: token } = Object.fromEntries(new URLSearchParams(body));
    const { sub, aud } = JSON.parse(Buffer.from(token.split(".")[1], "base64url").toString());
    const matches =
      sub === `system:serviceaccount:${client}:drydock-vault` && aud.includes("api://AzureADTokenExchange");
    if (azure.federated && matches) return { body: { access_token: client, token_type: "Bearer", expires_in: 3600 } };
    const description = "AADSTS70021: No matching federated identity record found for presented assertion.";
    return { status: 400, body: { error: "invalid_request", error_description: description } };
  }
  if (!azure.granted) {
    const error = { code: "Forbidden", message: "Caller is not authorized", innererror: { code: "ForbiddenByRbac" } };
    return { status: 403, body: { error } };
  }
  const value = azure.values[pathname.split("/")[2]];
  return value === undefined ? { status: 404, body: { error: { code: "SecretNotFound" } } } : { body: { value } };
}

/** A proxy that forwards nothing: the two hosts lead to the mock, and any other is refused and noted. */
function proxyTo(port, strays) {
  const server = createServer((request, response) => (strays.push(request.url), response.writeHead(403).end()));
  server.on("connect", ({ url }, socket) => {
    if (!HOSTS.some((host) => url === `${host}:443`)) return (strays.push(url), socket.end("HTTP/1.1 403 \r\n\r\n"));
    socket.write("HTTP/1.1 200 \r\n\r\n");
    socket.pipe(connect(port, "127.0.0.1").on("error", () => socket.destroy())).pipe(socket);
  });
  return listen(server);
}

/** The real controller with its CRDs. Its webhook is left out, since that cannot be told to listen on loopback alone. */
export async function startExternalSecrets(plane) {
  const bundle = readFileSync(upstream("external-secrets/deploy/crds/bundle.yaml"), "utf8");
  for (const definition of parseAllDocuments(bundle).map((each) => each.toJS({ maxAliasCount: -1 }))) {
    const path = await plane.api.pathOf(await plane.api.apply(definition));
    const isServed = ({ type, status }) => type === "Established" && status === "True";
    await until(path, async () => (await plane.api.get(path)).status?.conditions?.some(isServed));
  }

  const azure = { federated: true, granted: true, values: {}, strays: [] };
  const certificate = await selfSignedCertificate(HOSTS);
  const mock = await serve((exchange) => answer(azure, exchange), certificate);
  const proxy = await proxyTo(mock.port, azure.strays);
  const folder = scratch();
  write(folder, "azure.crt", certificate.cert);
  const cluster = { server: plane.server, "certificate-authority-data": plane.certificateAuthorityData };
  // Nothing is inherited. A region in its variables would make the sign-in library ask the metadata service.
  const env = {
    KUBECONFIG: await writeKubeconfig(folder, cluster, { token: plane.adminToken }),
    SSL_CERT_FILE: join(folder, "azure.crt"),
    HTTP_PROXY: `http://127.0.0.1:${proxy.port}`,
    HTTPS_PROXY: `http://127.0.0.1:${proxy.port}`,
  };
  const log = join(folder, "controller.log");
  const controller = startProcess(upstream("bin/external-secrets"), ["--metrics-addr=0", "--live-addr=0"], {
    env,
    log,
  });
  return {
    azure,
    log: () => readFileSync(log, "utf8"),
    stop: () => controller.stop().then(() => [proxy, mock].forEach((server) => server.close())),
  };
}
