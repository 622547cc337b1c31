/** Keys and list indexes from the top of a document. */
export type Path = readonly (string | number)[];

export interface Finding {
  readonly rule: string;
  readonly severity: "error" | "warning";
  readonly file: string;
  readonly line: number;
  /** A field such as `apps.api.image`, or an object such as `Deployment/api`. Empty for a whole file. */
  readonly target: string;
  readonly message: string;
  readonly fix: string;
}

export type Place = Pick<Finding, "file" | "line" | "target">;

/** The rules on an environment file. An error is certain to fail, so it stops synth too and cannot be waived. */
export const FILE_RULES = {
  syntax: "error",
  "unknown-key": "error",
  "missing-key": "error",
  "invalid-value": "error",
  "unknown-name": "error",
  cycle: "error",
  conflict: "error",
  reserved: "error",
  "no-effect": "error",
  "cluster-group": "error",
  "address-range": "error",
  limit: "error",
  "image-tag": "error",
  "version-mismatch": "error",
  "version-support": "warning",
  region: "warning",
  "local-state": "warning",
  "exemption-expired": "warning",
  "restore-source": "warning",
  "helm-value": "warning",
  "exemption-ends": "warning",
  "unreachable-host": "warning",
  "azure-doubt": "warning",
  "postgres-doubt": "warning",
  "capacity-doubt": "warning",
  "registry-access": "warning",
  "unused-namespace": "warning",
  "secret-in-file": "warning",
  "secret-doubt": "warning",
  "app-doubt": "warning",
  "nothing-removed": "warning",
} as const;
export type FileRule = keyof typeof FILE_RULES;

export interface Report {
  /** Records a finding on the field at `path`, unless it follows from that field or one of `others` being unreadable. */
  (rule: FileRule, path: Path, message: string, fix: string, ...others: Path[]): void;
  /** Says that the field's value is not known, for a reason that was reported elsewhere. */
  unreadable(path: Path): void;
}

export function fieldName(path: Path): string {
  return path.map((key, index) => (typeof key === "number" ? `[${key}]` : index > 0 ? `.${key}` : key)).join("");
}

/** Text from a file, cut short and with whatever cannot be seen spelled out. */
export function quote(text: string): string {
  return visible(JSON.stringify(text.length > 80 ? `${text.slice(0, 77)}...` : text));
}

export function visible(text: string): string {
  return text.replace(/(?! )[\p{Cc}\p{Cf}\p{Z}]/gu, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Two lines: where and what, then the fix. */
export function findingLines({ file, line, target, message, rule, fix }: Finding): string[] {
  return [`${file}:${line}: ${target && `${target}: `}${message} [${rule}]`, `  fix: ${fix}`].map(visible);
}

/** An error in a file as a whole. */
export function onFile(file: string, rule: string, message: string, fix: string, line = 1): Finding {
  return { rule, severity: "error", file, line, target: "", message, fix };
}
