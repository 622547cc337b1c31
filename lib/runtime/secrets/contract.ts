export interface SecretTask {
  readonly name: string;
}

export interface VaultSecretTask {
  readonly name: string;
}
