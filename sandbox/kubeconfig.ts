import type { Json } from "./arm/protocol";

/** The application id of every AKS API server in Entra. */
export const AKS_SERVER_ID = "6dae42f8-4368-4678-94ff-3960e28e3630";
/** That of the application through which people sign in to one. */
export const AKS_CLIENT_ID = "80faf920-1908-4b52-b5ef-a8e7bedfc67a";

export interface KubeContext {
  readonly name: string;
  readonly server: string;
  readonly certificateAuthorityData?: string;
}

const KUBELOGIN_EXEC = {
  apiVersion: "client.authentication.k8s.io/v1beta1",
  command: "kubelogin",
  args: ["get-token", "--server-id", AKS_SERVER_ID, "--login", "azurecli"],
};
const CLUSTER_USER = { name: "clusterUser", user: { exec: KUBELOGIN_EXEC } };

/** The last context is the current one. Unless a user is given, it signs in through kubelogin. */
export function kubeconfigOf(contexts: readonly KubeContext[], user: Json = CLUSTER_USER): Json {
  return {
    apiVersion: "v1",
    kind: "Config",
    clusters: contexts.map(({ name, server, certificateAuthorityData }) => ({
      name,
      cluster: { server, "certificate-authority-data": certificateAuthorityData },
    })),
    users: [user],
    contexts: contexts.map(({ name }) => ({ name, context: { cluster: name, user: user.name } })),
    "current-context": contexts.at(-1)?.name,
  };
}
