/** The Terraform variable that keeps infra from reading a cluster that has no control plane. */
export const NO_CONTROL_PLANE = "no_control_plane";

/** The software stack's output that says which cluster it was deployed to: `{ id, issuer }`. */
export const CLUSTER_OUTPUT = "drydock_cluster";

/** Ends the description of each role assignment that an environment makes, since an assignment can have no tags. */
export function grantMark(environment: { project: string; name: string; subscriptionId: string }): string {
  return `[drydock: ${environment.project}/${environment.name} in ${environment.subscriptionId.toLowerCase()}]`;
}

/** Any mark at the end of a description. */
export const GRANT_MARK = / ?\[drydock: [^\]]*\]$/;

/** Together they tell drydock's exemption from one that was made by hand. */
export const PROBE_EXEMPTION = {
  name: "cnpg-probe-exemption",
  description:
    "CloudNativePG's initdb and join Jobs cannot be given probes. This lifts the probes rule for every pod in the cluster.",
};

/** The diagnostic setting that keeps the audit log is called this, or starts with it. */
export const AUDIT_SETTING = "kubernetes-audit";
