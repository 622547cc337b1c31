import type { ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import { describeAs } from "./describe";
import { TerraformData } from "./terraform-data";

interface ImmutableProps {
  /** By the name that the error message should use. Values must be known at plan, and hold no quotes. */
  readonly settings: Readonly<Record<string, string>>;
  /** The settings are recorded once this exists, so that a failed first attempt binds nobody. */
  readonly after: ITerraformDependable;
}

/** Remembers settings in the state, and fails any plan that would change one. */
export class Immutable extends TerraformData {
  constructor(scope: Construct, id: string, { settings, after }: ImmutableProps) {
    super(scope, id, {
      input: settings,
      dependsOn: [after],
      lifecycle: {
        ignoreChanges: ["input"],
        postcondition: Object.entries(settings).map(([name, wanted]) => {
          const recorded = `lookup(self.input, "${name}", "${wanted}")`;
          return {
            condition: `\${${recorded} == "${wanted}"}`,
            errorMessage:
              `The ${name} of an existing cluster cannot change: it is \${${recorded}}, and is now set to ${wanted}. ` +
              "Next: put the old value back, or deploy a new environment and move to it.",
          };
        }),
      },
    });
    describeAs(this, { role: "immutable" });
  }
}
