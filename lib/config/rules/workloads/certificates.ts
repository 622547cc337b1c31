import { domainToUnicode } from "node:url";
import { quote } from "../../finding";
import type { Context } from "../context";

const DIRECTORIES = ["acme-v02", "acme-staging-v02"].map((name) => `https://${name}.api.letsencrypt.org/directory`);
/** The endings, reserved or in common private use, that are not top-level domains. */
const PRIVATE = /\.(local|localhost|localdomain|internal|intranet|private|corp|home|lan|test|invalid|example)$/;
const PLACEHOLDER = /@example\.(com|net|org)$/i;
const NEW_CERTIFICATES_A_WEEK = 50;

/** What Let's Encrypt has against a domain, for a certificate and for a contact alike. */
function domainProblem(domain: string): string | undefined {
  const labels = domain.split(".");
  if (PRIVATE.test(domain)) return `.${labels.at(-1)} is not a public top-level domain`;
  if (labels.length > 10) return "it has more than 10 labels";
  if (labels.some((label) => !/^[a-z\d]([-a-z\d]{0,61}[a-z\d])?$/.test(label))) return `${domain} is not a DNS name`;
  const odd = labels.find((label) => /^..--/.test(label) && !(label.startsWith("xn") && domainToUnicode(label)));
  return odd && `${odd} has two hyphens after two characters, and is not punycode`;
}

function contactProblem(email: string): string | undefined {
  if (PLACEHOLDER.test(email)) return "that domain is for examples";
  if (/[^ -~]|[?#]/.test(email)) return "it holds ? or #, or a character outside ASCII";
  const [name = "", domain = ""] = email.replace(/^<(.*)>$/, "$1").split("@");
  if (/^[^"]*([()<>[\]:;,\\]|\.\.|\.$)|^\./.test(name)) return "it is not a bare address";
  return domainProblem(domain.toLowerCase());
}

export function checkLetsEncrypt({ settings: { dns, ingress }, model, report }: Context): void {
  const { email, acmeServer } = ingress;
  // Apps that share a host share its certificate.
  const hosts = [...new Map(model.routed.map(({ name, route: { host } }) => [host, { name, host }])).values()].filter(
    ({ host }) => host,
  );
  const isIssuer = acmeServer === undefined || /^https:\/\/[^/]*\.api\.letsencrypt\.org(\/|$)/.test(acmeServer);
  if (hosts.length === 0 || !isIssuer) return;
  // Only with dns does a deployment wait for its certificates, and so fail.
  const rule = dns ? "invalid-value" : "unreachable-host";

  if (acmeServer && !DIRECTORIES.includes(acmeServer)) {
    const message = `${quote(acmeServer)} is not a directory of Let's Encrypt, so no certificate would be issued`;
    report("unreachable-host", ["ingress", "acmeServer"], message, `use ${DIRECTORIES.join(" or ")}`);
  }
  const refusal = email && contactProblem(email);
  if (refusal) {
    const message = `Let's Encrypt refuses ${quote(email)}, and would issue no certificate: ${refusal}`;
    const fix = "give an address of your own, or remove it: none is needed";
    report(PLACEHOLDER.test(email) ? "invalid-value" : rule, ["ingress", "email"], message, fix);
  }
  for (const { name, host } of hosts) {
    const problem = domainProblem(host);
    const fix = "use another name, or set ingress.acmeServer to an issuer of your own";
    if (problem) report(rule, ["apps", name, "host"], `Let's Encrypt would refuse ${host}: ${problem}`, fix);
  }
  if (dns && hosts.length > NEW_CERTIFICATES_A_WEEK && acmeServer !== DIRECTORIES[1]) {
    const message = `Let's Encrypt gives a domain ${NEW_CERTIFICATES_A_WEEK} new certificates a week, and these are ${hosts.length} hosts`;
    report("unreachable-host", ["apps"], message, "add the hosts over two weeks, and then waive this");
  }
}
