import type { Path } from "./finding";
import { bare } from "./nearest";

/** What to write, and the words that people bring for it from Kubernetes, Compose and Helm. */
type Guesses = Readonly<Record<string, string>>;

const TOP_LEVEL: Guesses = {
  "`location`": "region",
  "`apps`": "services workloads applications deployments releases components",
  "`apps`, with `job: true` or `schedule` on an entry": "jobs cronjobs",
  "`databases`": "postgres postgresql db",
  "`pools`": "nodePools nodes",
  "`registries`": "registry acr containerRegistry containerRegistries",
  "`keyVault`": "vault vaults",
  "`secrets`": "externalSecrets passwords credentials",
  "`host` and `path` on an app": "routes hosts gateway",
  "`identity` on an app": "identities workloadIdentity",
  "`files` or `manifests` on an app": "configMaps configs",
  "`tags`": "labels",
};

const APP: Guesses = {
  "`schedule`": "cron cronjob crontab cronSchedule every interval",
  "`job: true`": "batch task once oneOff runOnce hook hooks",
  "`job: true`, `schedule` or `volumes`, from which its kind follows": "kind type",
  "`host`, and `path` if it shares the host":
    "ingress route routes domain domains hostname hosts url expose public tls",
  "`path`": "paths prefix pathPrefix basePath",
  "`ports`": "containerPorts",
  "`port`": "containerPort targetPort servicePort",
  "`ports`, as in `ports: { rpc: { port: 9090, protocol: grpc } }`": "grpc protocol appProtocol",
  "`cpu` and `memory`, each as `{ request, limit }`": "resources requests limits",
  "`memory`": "mem ram",
  "`replicas`": "replicaCount instances count scale",
  "`replicas: { min, max, cpu }`": "autoscale autoscaling hpa minReplicas maxReplicas scaling",
  "`volumes`": "storage disk disks persistence pvc volumeClaims volumeClaimTemplates stateful statefulSet",
  "`volumes` for a disk, or `files` for a file": "mounts volumeMounts",
  "`files`": "config configs configMap configMaps configFiles",
  "`env`": "environment envs envVars variables vars",
  "`envFrom`": "envFile secretRef envFromSecret",
  "`secrets`, `envFrom` or `env`": "secret",
  "`secrets` at the top level, with `{ keyVault: NAME }` for a key": "keyVault vault",
  "`identity`": "serviceAccount serviceAccountName workloadIdentity managedIdentity",
  "`identity: { roles: [{ role, on }] }`": "role roles permissions rbac",
  "`healthPath` or `healthCommand`": "health healthCheck probe probes",
  "`healthPath` or `healthCommand`, and `patch` for one probe alone":
    "liveness readiness livenessProbe readinessProbe startupProbe livenessPath readinessPath",
  "`readyWhen`": "ready wait waitFor healthyWhen",
  "`command`": "entrypoint cmd",
  "`args`": "arguments",
  "`dependsOn`": "needs after requires dependencies links",
  "`database`": "db databases postgres",
  "`pool`": "nodePool nodeSelector tolerations",
  "`image`, with the tag after a colon": "tag imageTag container",
  "`registries` at the top level, or `imagePullSecrets`": "registry registries",
  "`namespaces: { NAME: { mesh: false } }` at the top level": "mesh istio sidecar",
  "`manifests`": "resourcesDir objects yaml kustomize",
  "`valuesFiles`": "valueFile valueFiles valuesFrom",
  "`values`": "set",
  "`chart`": "helm",
  "`repository`": "repo repoURL",
  "`patch`":
    "patches postRenderer postRenderers overrides labels annotations podLabels podAnnotations securityContext affinity " +
    "imagePullPolicy initContainers sidecars strategy lifecycle user workingDir restart restartPolicy",
  "the entry's own key, which is its name": "name releaseName",
};

const SECRET: Guesses = { "`keys`": "data stringData values", "`namespaces`": "namespace" };

const SECRET_KEY: Guesses = {
  "`generate`": "random length password",
  "`keyVault`": "vault from fromVault remoteRef",
  "`template`": "format compose",
  "the text itself, with no map around it": "value literal text",
};

const BY_PLACE: Readonly<Record<string, Guesses>> = {
  "": TOP_LEVEL,
  "apps.*": APP,
  "apps.*.identity.*.*": { "`on`": "scope resource id" },
  "apps.*.patch.*": { "`merge`": "patch spec set with", "`kind` and `name`": "target" },
  "secrets.*": SECRET,
  "secrets.*.keys.*": SECRET_KEY,
  "namespaces.*": { "`mesh`": "istio sidecar injection mtls" },
  "databases.*": {
    "`instances`": "replicas",
    "`storage`": "size disk volume",
    "`image`": "version",
    "`databases`, each of which has an owner": "users roles owners names",
  },
};

/** What is meant by a key that the file does not have, if it is one that people guess. */
export function meantBy(name: string, parent: Path): string | undefined {
  const place = parent.map((key, index) => (index % 2 === 1 || typeof key === "number" ? "*" : key)).join(".");
  const guesses = Object.hasOwn(BY_PLACE, place) ? BY_PLACE[place] : undefined;
  return Object.entries(guesses ?? {}).find(([, words]) => words.split(" ").map(bare).includes(bare(name)))?.[0];
}
