import { stringify } from "yaml";
import { ArmClient, ArmError } from "../../clients/azure/arm";
import { kubelogin } from "../../clients/kube/kubelogin";
import { loadEnvironment } from "../../config/load";
import { DrydockError, type Explanation } from "../../errors";
import type { Environment } from "../../model/environment";
import { azureNames, clusterId } from "../../model/names";
import type { CommandContext } from "../context";
import { refusePlaceholders } from "../placeholders";
import { endpointOf, whyNoKubeconfig } from "./cluster";

const INSTALL_HINT = "Install Azure's kubelogin, as with `az aks install-cli`.";

function explain(environment: Environment, error: unknown): unknown {
  if (!(error instanceof ArmError)) return error;
  const { name } = environment;
  const refuse = (summary: string, next: Explanation["next"]): DrydockError =>
    new DrydockError(summary, { details: [`${clusterId(environment)}: ${error.status} ${error.code}`], next });
  switch (whyNoKubeconfig(error)) {
    case "absent":
      return refuse(
        `${name} has no cluster in Azure`,
        environment.cluster.existing ? "correct `cluster.existing`, or ask its owner" : `run \`drydock up ${name}\``,
      );
    case "closed": {
      const grant = `drydock up ${name} --layer infra-access`;
      return refuse(
        `the cluster of ${name} is closed to the caller, or does not exist`,
        `sign in as one of the file's \`access\`; or add yourself there, and have \`${grant}\` run`,
      );
    }
    case "no control plane":
      return refuse(
        `the cluster of ${name} has no API server to reach`,
        `see \`drydock status ${name} --layer infra\``,
      );
    default:
      return error;
  }
}

/** A kubeconfig for the environment's cluster. It asks ARM alone, and so needs neither Terraform nor a state. */
export async function kubeconfigOf(
  environmentName: string,
  login: string | undefined,
  { projectDirectory, cloud }: CommandContext,
): Promise<string> {
  const environment = loadEnvironment(environmentName, projectDirectory);
  refusePlaceholders(environment, cloud);
  const endpoint = await endpointOf({ arm: new ArmClient(environment, cloud), environment }).catch((error: unknown) =>
    Promise.reject(explain(environment, error)),
  );
  const { cluster: name } = azureNames(environment);
  if (!endpoint) {
    throw new DrydockError(`Azure gave no address for ${name}`, { next: `see \`drydock status ${environment.name}\`` });
  }
  const variables = login ? { ...process.env, AAD_LOGIN_METHOD: login } : process.env;
  const { env = {}, ...plugin } = kubelogin(environment.login, environment.tenantId, variables);
  const exec = {
    ...plugin,
    env: Object.entries(env).map(([variable, value]) => ({ name: variable, value })),
    installHint: INSTALL_HINT,
  };
  const cluster = { server: endpoint.server, "certificate-authority-data": endpoint.certificateAuthorityData };
  const kubeconfig = {
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name, cluster }],
    users: [{ name, user: { exec } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    "current-context": name,
  };
  // kubectl reads YAML 1.1, in which more words and numbers need quotes.
  return stringify(kubeconfig, { version: "1.1", lineWidth: 0 }).trimEnd();
}
