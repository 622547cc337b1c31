import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { signInInteractively } from "../../lib/commands/deploy/sign-in";
import { kubelogin } from "../../lib/clients/kube/kubelogin";
import { scratch, write } from "../support/project";
import { scripted } from "./scripted";

/** Signs in with a kubelogin that notes its call and exits so, and returns the note. */
async function signIn(login, exitCode = 0) {
  const folder = scratch();
  const note = join(folder, "note");
  const said = "[process.env.AZURE_TENANT_ID, ...process.argv.slice(2)].join(' ')";
  write(
    folder,
    "kubelogin.js",
    `require("fs").writeFileSync(${JSON.stringify(note)}, ${said}); process.exit(${exitCode})`,
  );
  const { args, env } = kubelogin(login, "ours");
  const exec = [{ command: process.execPath, args: [join(folder, "kubelogin.js"), ...args], env }];
  const { deployment, stack } = scripted([], { config: { provider: { kubernetes: [{ exec }] } } });
  await signInInteractively(Object.assign(deployment, { stacks: { software: stack } }));
  return existsSync(note) ? readFileSync(note, "utf8") : undefined;
}

test.each(["devicecode", "interactive"])(
  "with %s, a person signs in before Terraform can hide the prompt",
  async (login) => {
    expect(await signIn(login)).toMatch(new RegExp(`^ours get-token .*--login ${login} .*--timeout 5m$`));
    await expect(signIn(login, 1)).rejects.toThrow(/did not sign in to the cluster\n +next: /);
  },
);

test("a mode that asks nobody is left to Terraform", async () => {
  expect(await signIn("azurecli")).toBeUndefined();
});
