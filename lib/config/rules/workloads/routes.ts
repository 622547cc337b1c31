import { RELEASE_NAMES } from "../../../model/names";
import { unique } from "../../../records";
import type { Path } from "../../finding";
import type { Context } from "../context";

/** A Gateway takes 64 listeners, and one of them redirects HTTP. */
const MOST_HOSTS = 63;
/** The matches that one rule of an HTTPRoute takes. */
const MOST_PATHS = 64;

export function checkHosts({ settings, model, report, cite }: Context): void {
  const zone = settings.dns?.zone;
  const routed = model.routed.filter(({ route }) => route.host);
  for (const { name, route } of routed) {
    const { host } = route;
    if (zone && !`.${host}`.endsWith(`.${zone}`)) {
      const message = `${host} is outside ${zone}, which is ${cite(["dns", "zone"])}, so it would get no record`;
      report("conflict", ["apps", name, "host"], message, `use a name that ends in ${zone}`);
    }
    const release = RELEASE_NAMES.route(name);
    const tooLong = `its route's Helm release, ${release}, is longer than 53 characters`;
    if (release.length > 53) report("limit", ["apps", name], tooLong, "shorten the name to 47");
  }
  const hosts = unique(routed.map(({ route }) => route.host)).length;
  if (hosts > MOST_HOSTS) {
    report("limit", ["apps"], `${hosts} hosts are more than the gateway's ${MOST_HOSTS}`, "split the environment");
  }
  if (model.routed.length === 0 && Object.keys(settings.ingress).length > 0) {
    const message = "no app has a host, so no certificate is issued";
    report("no-effect", ["ingress"], message, "remove it until one has", ["apps"]);
  }
}

/** The gateway would give a path that two routes claim to the older, and say nothing. */
export function checkPaths({ model, report, cite }: Context): void {
  const claims = new Map<string, Path>();
  for (const { path: entry, settings } of model.apps) {
    const { host, paths } = settings;
    const at = [...entry, paths ? "path" : "host"];
    if (paths && host === undefined) {
      report("no-effect", at, "a path lies on a host, and this app has none", "set host, or remove this", [
        ...entry,
        "host",
      ]);
    }
    if (paths && paths.length > MOST_PATHS) {
      report("limit", at, `a route takes ${MOST_PATHS} paths`, "use a shorter prefix that covers several");
    }
    for (const address of host ? (paths ?? ["/"]).filter(Boolean).map((path) => host + path) : []) {
      const earlier = claims.get(address);
      if (!earlier) claims.set(address, at);
      else report("conflict", at, `${address} is also ${cite(earlier)}`, "give each app a `path` or a host of its own");
    }
  }
}
