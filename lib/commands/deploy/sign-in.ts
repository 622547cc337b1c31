import { promptsAPerson } from "../../clients/kube/kubelogin";
import { DrydockError } from "../../errors";
import { execOf } from "./cluster";
import type { Deployment } from "./deployment";

/** Terraform hides kubelogin's prompt. So a person signs in first, and every later call finds that in kubelogin's cache. */
export async function signInInteractively({ progress, stacks }: Deployment): Promise<void> {
  const exec = execOf(stacks.software);
  if (!exec?.args.some(promptsAPerson)) return;
  const { execaSync } = await import("execa");
  const options = { env: exec.env, stdio: ["ignore", "ignore", "inherit"], reject: false } as const;
  const { failed, code } = progress.aside(() => execaSync(exec.command, [...exec.args, "--timeout", "5m"], options));
  if (!failed) return;
  throw new DrydockError(`${exec.command} did not sign in to the cluster${code ? `: ${code}` : ""}`, {
    next: "check that it is installed and answer its prompt, or choose another mode with --login",
  });
}
