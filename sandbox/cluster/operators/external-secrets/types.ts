import type { Labels, Resource } from "../../objects";
import type { World } from "../../world";

/** The part of the cluster that is read for a sync. */
export type Objects = Pick<World, "find">;

export const OPERATOR = "external-secrets";

export type SecretStore = Resource<{
  provider?: {
    azurekv?: {
      vaultUrl?: string;
      authType?: string;
      tenantId?: string;
      serviceAccountRef?: { name: string; namespace?: string };
    };
  };
}>;

export interface RemoteRef {
  key: string;
  property?: string;
}

interface TemplateHolder {
  name: string;
  items: { key: string; templateAs?: string }[];
}

export interface TemplateSource {
  target?: string;
  secret?: TemplateHolder;
  configMap?: TemplateHolder;
}

export type ExternalSecret = Resource<
  {
    secretStoreRef?: { name: string; kind?: "SecretStore" | "ClusterSecretStore" };
    refreshPolicy?: string;
    refreshInterval?: string;
    data?: { secretKey: string; remoteRef: RemoteRef }[];
    dataFrom?: object[];
    target?: {
      name?: string;
      creationPolicy?: string;
      deletionPolicy?: string;
      template?: {
        type?: string;
        mergePolicy?: string;
        metadata?: { labels?: Labels; annotations?: Labels };
        data?: Labels;
        templateFrom?: TemplateSource[];
      };
    };
  },
  { refreshTime: string; syncedResourceVersion: string }
>;

/** For what the real operator would do, and this one cannot. */
export function notModelled(what: string): Error {
  return new Error(`the sandbox's External Secrets does not model ${what}`);
}

/** Wraps an error as Go does, with its context in front. */
export function within<Result>(context: string, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw new Error(`${context}${(error as Error).message}`, { cause: error });
  }
}
