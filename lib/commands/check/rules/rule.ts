import type { Field } from "../field";
import type { Subject } from "../subject";

/** `denied`: AKS refuses it, so no waiver helps. `required`: an error, unless waived. `doubted`: a warning. */
export type Level = "denied" | "required" | "doubted";

/** Where a rule is broken, and how. */
export type Breach = readonly [at: Field, message: string];

/** The objects of a kind that go to the same namespace as the one being judged. */
export type Neighbours = (kind: string) => readonly Subject[];

export interface Rule {
  readonly level: Level;
  readonly fix: string;
  readonly breaches: (subject: Subject, neighbours: Neighbours) => readonly Breach[];
  /** The cases of a denied rule that are not certain. They are warnings, and may be waived. */
  readonly doubts?: Rule["breaches"];
}

export type Rules = Readonly<Record<string, Rule>>;

/** A breach for each field that `wrong` has something to say about. */
export function where(fields: readonly Field[], wrong: (field: Field) => string | false | undefined): Breach[] {
  return fields.flatMap((field) => {
    const message = wrong(field);
    return message ? [[field, message] as const] : [];
  });
}
