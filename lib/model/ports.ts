import { DEFAULTS } from "./defaults";
import type { ImageAppSettings, PortSettings } from "./environment";

/** What Kubernetes takes as the name of a container's port. */
export const PORT_NAME = /^(?=.{1,15}$)(?=.*[a-z])[a-z0-9]+(-[a-z0-9]+)*$/;

/** Kubernetes adds 11 characters to the name of a CronJob or a StatefulSet, and puts that in a label. */
export const LONGEST_NAME = 52;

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
