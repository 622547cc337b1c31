import { Agent as HttpAgent } from "node:http";
import { Agent as HttpsAgent } from "node:https";
import { BlockList, isIP } from "node:net";
import { HttpsProxyAgent } from "https-proxy-agent";
import { getProxyForUrl } from "proxy-from-env";
import { SocksProxyAgent } from "socks-proxy-agent";
import { UserError } from "../../errors";
import type { Connection } from "./kubeconfig";

export function agentFor({ server, proxy: named }: Connection, closed: AbortSignal): HttpAgent {
  const proxy = named ?? (bypassesProxy(server) ? "" : getProxyForUrl(server.href));
  // Idle connections are dropped before a load balancer does so in silence.
  const options = { keepAlive: true, timeout: 30_000 };
  if (!proxy) return server.protocol === "http:" ? new HttpAgent(options) : new HttpsAgent(options);
  // A proxy's URL may hold a password, so it is not shown.
  if (!/^(https?|socks5h?):\/\//.test(proxy) || !URL.canParse(proxy)) {
    throw new UserError(`${named ? "the kubeconfig's proxy-url" : "HTTPS_PROXY"} is not an http, https or socks5 URL`);
  }
  // The signal ends a tunnel that is still being set up, which the agent does not yet count as its own.
  if (proxy.startsWith("http")) return new HttpsProxyAgent(proxy, { ...options, signal: closed });
  // Go leaves name resolution to a SOCKS proxy, and private clusters depend on that.
  return new SocksProxyAgent(proxy.replace("socks5:", "socks5h:"), { ...options, socketOptions: { signal: closed } });
}

/** What kubectl reaches directly and proxy-from-env does not: loopback, and NO_PROXY's subdomains and ranges. */
function bypassesProxy({ hostname }: URL): boolean {
  const host = hostname.replace(/^\[|\]$/g, "");
  const listed = (process.env.NO_PROXY || process.env.no_proxy || "").toLowerCase().split(/[\s,]+/);
  return ["localhost", "127.0.0.0/8", "::1", ...listed].some((entry) => {
    const [address = "", bits] = entry.split("/");
    if (!bits) return host === entry || (entry !== "" && host.endsWith(`.${entry}`));
    const family = isIP(address) === 6 ? "ipv6" : "ipv4";
    if (!isIP(address) || !/^\d+$/.test(bits) || Number(bits) > (family === "ipv6" ? 128 : 32)) return false;
    const range = new BlockList();
    range.addSubnet(address, Number(bits), family);
    return range.check(host, family);
  });
}
