import { definitions } from "../crds";
import { CONTROLLER, REPO_SERVER } from "../operators/argo-cd/types";
import {
  type ChartBuilder,
  type Component,
  component,
  granted,
  helm,
  NAMESPACE,
  podTemplate,
  selectorOf,
} from "./template";

const BOTH = ["livenessProbe", "readinessProbe"] as const;
const READ = ["get", "list", "watch"];

const CONTROLLER_RULES = [
  { apiGroups: [""], resources: ["secrets", "configmaps"], verbs: READ },
  {
    apiGroups: ["argoproj.io"],
    resources: ["applications", "appprojects"],
    verbs: [...READ, "create", "update", "patch", "delete"],
  },
  { apiGroups: [""], resources: ["events"], verbs: ["create", "list"] },
  { apiGroups: ["apps"], resources: ["deployments"], verbs: READ },
];

/** @param probes Those that it always has. Without any, values switch both. */
function part(app: string, key: string, probes: Component["probes"] = []): Component {
  const prefix = 'default (printf "%s-argocd" .Release.Name) .Values.fullnameOverride';
  const name = helm(`printf "%s${app.replace(/^argocd/, "")}" (${prefix})`);
  return component(app, probes, { name, values: `.Values.${key}`, switchedProbes: probes.length > 0 ? [] : BOTH });
}

function workload(kind: string, each: Component, env?: object[]): object {
  const template = podTemplate(each, { serviceAccountName: each.app }) as { spec: { containers: object[] } };
  template.spec.containers = template.spec.containers.map((container) => ({ ...container, env }));
  const annotations = helm(`${each.values}.${kind.toLowerCase()}Annotations`);
  return {
    apiVersion: "apps/v1",
    kind,
    metadata: { name: each.name, namespace: NAMESPACE, labels: selectorOf(each), annotations },
    spec: { replicas: helm(`${each.values}.replicas`), selector: { matchLabels: selectorOf(each) }, template },
  };
}

function namespaced(kind: string, name: string, rest: object, metadata: object = {}): object {
  return { apiVersion: "v1", kind, metadata: { name, namespace: NAMESPACE, ...metadata }, ...rest };
}

function withAccount(kind: string, each: Component, env?: object[]): object[] {
  const annotations = helm(`(${each.values}.serviceAccount).annotations`);
  return [namespaced("ServiceAccount", each.app, {}, { annotations }), workload(kind, each, env)];
}

/** As argo-cd 10.1. Of its settings, the stand-in has only those that its controller reads. */
export const argoCd: ChartBuilder = (upstream) => {
  const off = { livenessProbe: { enabled: false }, readinessProbe: { enabled: false } };
  const password = { name: "REDIS_PASSWORD", valueFrom: { secretKeyRef: { name: "argocd-redis", key: "auth" } } };
  const ofEntry = (key: string): string => `dig "in-cluster" "${key}" "" .Values.configs.clusterCredentials`;
  const entry = namespaced(
    "Secret",
    "argocd-cluster-in-cluster",
    { stringData: { server: helm(ofEntry("server")), namespaces: helm(ofEntry("namespaces")) } },
    { labels: { "argocd.argoproj.io/secret-type": "cluster" } },
  );
  const only = (when: string, objects: object[]): object[] => objects.map((object) => ({ when, object }));
  return {
    values: {
      createClusterRoles: true,
      crds: { install: true, keep: true },
      configs: { cm: {}, clusterCredentials: {} },
      controller: {},
      repoServer: {},
      server: {},
      redis: off,
      redisSecretInit: { enabled: true },
      applicationSet: off,
      dex: { enabled: true, ...off },
      notifications: { enabled: true, ...off },
    },
    crds: {
      definitions: definitions(["Application", "AppProject"], upstream),
      when: ".Values.crds.install",
      keep: ".Values.crds.keep",
    },
    objects: [
      namespaced("ConfigMap", "argocd-cm", { data: helm('pick .Values.configs.cm "resource.inclusions"') }),
      ...only(ofEntry("server"), [entry]),
      ...granted("Role", CONTROLLER, CONTROLLER, CONTROLLER_RULES),
      ...only(
        ".Values.createClusterRoles",
        granted("ClusterRole", CONTROLLER, CONTROLLER, [{ apiGroups: ["*"], resources: ["*"], verbs: ["*"] }]),
      ),
      ...only(".Values.redisSecretInit.enabled", [
        namespaced("Secret", "argocd-redis", { stringData: { auth: helm("randAlphaNum 16") } }),
      ]),
      ...withAccount("StatefulSet", part(CONTROLLER, "controller", ["readinessProbe"])),
      ...withAccount("Deployment", part(REPO_SERVER, "repoServer", BOTH)),
      ...withAccount("Deployment", part("argocd-server", "server", BOTH)),
      ...withAccount("Deployment", part("argocd-redis", "redis"), [password]),
      ...withAccount("Deployment", part("argocd-applicationset-controller", "applicationSet")),
      ...only(".Values.dex.enabled", withAccount("Deployment", part("argocd-dex-server", "dex"))),
      ...only(
        ".Values.notifications.enabled",
        withAccount("Deployment", part("argocd-notifications-controller", "notifications")),
      ),
    ],
  };
};
