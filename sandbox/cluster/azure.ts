import type { Assertion } from "../arm/federation";

/** What runs in a cluster asks these of Azure. */
export interface Azure {
  /** Whether the kubelet may pull from the container registry of this name. */
  mayPull(registry: string): boolean;
  /** Returns the principal, or throws Entra's refusal. */
  signIn(assertion: Assertion): string;
  /** Undefined if the vault has no such secret. Throws its refusal. */
  readSecret(principal: string, vaultUrl: string, name: string): string | undefined;
}

function refuse(): never {
  throw new Error("this cluster is in no subscription");
}

/** For a cluster that runs alone, where nothing has been granted. */
export const NO_AZURE: Azure = { mayPull: () => false, signIn: refuse, readSecret: refuse };
