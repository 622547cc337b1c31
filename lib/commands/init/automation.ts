import { execaSync } from "execa";
import { posix } from "node:path";
import { packagedFile } from "../starter";

/** How this package's own workflows and hooks start drydock. */
const OWN_CLI = "node dist/cli.js";

const WORKFLOWS = ["pull-request.yml", "deploy.yml", "deploy-environment.yml", "live.yml"];

/** The way down from the root of the git repository, such as `platform/`. Empty if git does not track the folder. */
function wayFromRoot(projectDirectory: string): string {
  const git = (...args: string[]): string | undefined => {
    const { failed, stdout } = execaSync("git", args, { cwd: projectDirectory, reject: false });
    return failed ? undefined : stdout;
  };
  const way = git("rev-parse", "--show-prefix");
  return way && git("check-ignore", ".") === undefined ? way : "";
}

/**
 * This package's workflows, fitted to a project, by their paths from its folder.
 * GitHub reads them only at a repository's root. Those of a subfolder take its name, so that several can lie there.
 */
export function workflowFiles(projectDirectory: string, cli: string): Record<string, string> {
  const way = wayFromRoot(projectDirectory);
  const github = `${way.replace(/[^/]+/g, "..")}.github`;
  const prefix = way.replace(/[^\w]+/g, "-").replace(/^-/, "");
  const fitted = (text: string): string =>
    text
      .replace(/\bdeploy(-environment)?\.yml|(?<=^name: |^ +group: )/gm, (name) => prefix + name)
      .replace(/(?<=working-directory: )\.$|(?<=path: )\.drydock.*/gm, (path) => JSON.stringify(posix.join(way, path)));
  const workflows = WORKFLOWS.map((name) => {
    const text = packagedFile(`.github/workflows/${name}`).replaceAll(OWN_CLI, `node ${cli}`);
    return [`${github}/workflows/${prefix}${name}`, way ? fitted(text) : text];
  });
  return { ...Object.fromEntries(workflows), [`${github}/queue.mjs`]: packagedFile(".github/queue.mjs") };
}

/** This package's files for azd, fitted to a project. */
export function azdFiles(project: string, cli: string): Record<string, string> {
  const hooks = packagedFile("azure.yaml").replaceAll(OWN_CLI, `node ${cli}`);
  return {
    "azure.yaml": hooks.replace(/^name: .*/m, `name: ${project}-platform`),
    "azd/main.bicep": packagedFile("azd/main.bicep"),
    "azd/main.parameters.json": packagedFile("azd/main.parameters.json"),
  };
}
