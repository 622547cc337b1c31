/** A kubeconfig file, read as kubectl reads it. */
export interface KubeconfigTarget {
  readonly kubeconfig: string;
  /** @default the file's current context */
  readonly context?: string;
}

/** A program that prints a credential, as in a kubeconfig. */
export interface Exec {
  readonly apiVersion: string;
  readonly command: string;
  readonly args: readonly string[];
  /** On top of the caller's variables. @default none */
  readonly env?: Readonly<Record<string, string>>;
}

/** An API server, and the exec plugin that signs in to it. Nothing here is a secret. */
export interface ServerTarget {
  readonly server: string;
  /** A PEM bundle in base64, as in a kubeconfig. */
  readonly certificateAuthorityData: string;
  readonly exec: Exec;
}

export type KubeTarget = KubeconfigTarget | ServerTarget;

export interface KubeObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: {
    readonly name: string;
    readonly namespace?: string;
    readonly labels?: Readonly<Record<string, string>>;
    readonly annotations?: Readonly<Record<string, string>>;
  };
  readonly [field: string]: unknown;
}
