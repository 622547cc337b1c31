import { unique } from "../records";
import type { Environment, SecretSettings } from "./environment";
import type { AppWorkload } from "./workloads";

export interface DeclaredSecret {
  readonly name: string;
  readonly settings: SecretSettings;
  /** Its own, and those of the apps that name it. */
  readonly namespaces: readonly string[];
  /** Whether a value from the vault reaches it. */
  readonly vault: boolean;
}

export function secretsOf({ secrets = {} }: Environment, apps: readonly AppWorkload[]): DeclaredSecret[] {
  return Object.entries(secrets).map(([name, settings]) => {
    const users = apps.filter((app) => app.secrets.includes(name)).map(({ namespace }) => namespace);
    const vault = Object.values(settings.keys).some((value) => typeof value === "object" && "keyVault" in value);
    return { name, settings, namespaces: unique([...(settings.namespaces ?? []), ...users]).sort(), vault };
  });
}
