import { DEFAULTS } from "./defaults";
import type { ImageAppSettings, PortSettings } from "./environment";

/** The one that `port` gives has no name. */
export interface Port extends PortSettings {
  readonly name?: string;
}

export function portsOf({ port = DEFAULTS.image.port, ports = {} }: Pick<ImageAppSettings, "port" | "ports">): Port[] {
  const named = Object.entries(ports).map(([name, settings]) => ({ ...settings, name }));
  return named.length > 0 || port === "none" ? named : [{ port }];
}

/** Kubernetes has no probe for UDP. */
export function probedPort(ports: readonly Port[]): Port | undefined {
  return ports.find(({ protocol }) => protocol !== "udp");
}

/** The Service that gives each pod of an app with volumes a name in DNS. */
export function headlessService(app: string): string {
  return `${app}-headless`;
}
