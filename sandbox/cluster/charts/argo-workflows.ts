import { definitions } from "../crds";
import { CONTROLLER } from "../operators/argo-workflows/types";
import { type ChartBuilder, component, granted, helm, NAMESPACE, podTemplate, PORT, selectorOf } from "./template";

const SETTINGS = `${CONTROLLER}-configmap`;
const STEPS = helm(".Values.workflow.serviceAccount.name");

const named = (apiVersion: string, kind: string, name: string, rest: object = {}): object => ({
  apiVersion,
  kind,
  metadata: { name, namespace: NAMESPACE },
  ...rest,
});

/** For one namespace, and without the server. Its controller has no readiness probe. */
export const argoWorkflows: ChartBuilder = (upstream) => {
  const controller = component(CONTROLLER, [], { values: ".Values.controller" });
  const container = {
    name: "controller",
    image: controller.image,
    args: ["--configmap", SETTINGS, "--executor-image", "stand-in.example/argoexec:1", "--namespaced"],
    env: helm(".Values.controller.extraEnv"),
    resources: helm(".Values.controller.resources"),
    livenessProbe: { tcpSocket: { port: PORT } },
  };
  const labels = selectorOf(controller);
  const annotations = helm(".Values.controller.deploymentAnnotations");
  const template = podTemplate(controller, { containers: [container], serviceAccountName: CONTROLLER });
  const config = helm('toJson (dict "executor" (pick .Values.executor "env" "resources"))');
  return {
    values: {
      crds: { install: true, keep: true },
      workflow: { serviceAccount: { create: false, name: "argo-workflow" }, rbac: { create: true } },
      controller: { nodeSelector: { "kubernetes.io/os": "linux" } },
      executor: {},
    },
    crds: {
      definitions: definitions(["Workflow", "WorkflowTemplate", "WorkflowTaskResult"], upstream),
      when: ".Values.crds.install",
      keep: ".Values.crds.keep",
    },
    objects: [
      named("v1", "ConfigMap", SETTINGS, { data: { config } }),
      named("v1", "ServiceAccount", CONTROLLER),
      ...granted("Role", CONTROLLER, CONTROLLER, [
        { apiGroups: [""], resources: ["pods"], verbs: ["create"] },
        { apiGroups: ["argoproj.io"], resources: ["workflows"], verbs: ["patch"] },
      ]),
      named("apps/v1", "Deployment", CONTROLLER, {
        metadata: { name: CONTROLLER, namespace: NAMESPACE, labels, annotations },
        spec: { strategy: { type: "Recreate" }, selector: { matchLabels: labels }, template },
      }),
      { when: ".Values.workflow.serviceAccount.create", object: named("v1", "ServiceAccount", STEPS) },
      ...granted("Role", "argo-workflows-workflow", STEPS, [
        { apiGroups: ["argoproj.io"], resources: ["workflowtaskresults"], verbs: ["create", "patch"] },
      ]).map((object) => ({ when: ".Values.workflow.rbac.create", object })),
    ],
  };
};
