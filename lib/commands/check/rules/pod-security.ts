import type { Field } from "../field";
import type { Subject } from "../subject";
import { HOST_PATH } from "./host-path";
import { containersOf, ownerOf, podOf, podSpecOf } from "./pods";
import { where, type Breach, type Rule, type Rules } from "./rule";

const CAPABILITIES = `AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP
  SETUID SYS_CHROOT`.split(/\s+/);

const SYSCTLS = `kernel.shm_rmid_forced net.ipv4.ip_local_port_range net.ipv4.ip_local_reserved_ports
  net.ipv4.ip_unprivileged_port_start net.ipv4.ping_group_range net.ipv4.tcp_fin_timeout net.ipv4.tcp_keepalive_intvl
  net.ipv4.tcp_keepalive_probes net.ipv4.tcp_keepalive_time net.ipv4.tcp_syncookies`.split(/\s+/);
/** Kubernetes has added these to the safe ones. AKS's list lacks them. */
const NEWER_SYSCTLS = ["net.ipv4.tcp_rmem", "net.ipv4.tcp_wmem"];

const HANDLERS = [
  ["livenessProbe"],
  ["readinessProbe"],
  ["startupProbe"],
  ["lifecycle", "postStart"],
  ["lifecycle", "preStop"],
] as const;

const SELINUX_TYPES = ["container_t", "container_init_t", "container_kvm_t", "container_engine_t"];

/** A setting in the pod's security context, and in each container's. */
function settings(subject: Subject, ...path: string[]): Field[] {
  return [podSpecOf(subject), ...containersOf(subject)].map((holder) => holder.get("securityContext", ...path));
}

/** A breach for each of these fields that is set to anything but an allowed value. */
function only(allowed: readonly string[], fields: readonly Field[], subject: Subject): Breach[] {
  return where(fields, (field) => {
    if (!field.text || allowed.includes(field.text)) return undefined;
    const steps = field.path.slice(-3).filter((step) => typeof step === "string");
    const name = steps.slice(steps.findLastIndex((step) => /^(spec|securityContext|annotations)$/.test(step)) + 1);
    return `${ownerOf(field, subject)} sets ${name.join(".")} to ${field.text}`;
  });
}

function sysctls(subject: Subject, wrong: (name: string) => string | false): Breach[] {
  const fields = settings(subject, "sysctls").flatMap(({ items }) => items);
  return where(fields, (sysctl) => wrong(sysctl.get("name").text));
}

function baseline(fix: string, breaches: Rule["breaches"]): Rule {
  return { level: "denied", fix: `${fix}, or list the namespace in safeguards.excludedNamespaces`, breaches };
}

/** The Baseline Pod Security Standard. */
export const POD_SECURITY: Rules = {
  privileged: baseline("remove it", (subject) =>
    only(
      ["false"],
      [...settings(subject, "privileged"), ...settings(subject, "windowsOptions", "hostProcess")],
      subject,
    ),
  ),
  "host-namespaces": baseline("remove it", (subject) =>
    only(
      ["false"],
      ["hostNetwork", "hostPID", "hostIPC"].map((key) => podSpecOf(subject).get(key)),
      subject,
    ),
  ),
  "host-port": baseline("reach the pod through a Service", (subject) => {
    const ports = containersOf(subject).flatMap((container) => container.get("ports").items);
    const hostPorts = ports.map((port) => port.get("hostPort"));
    return only(["0"], hostPorts, subject);
  }),
  "host-path": HOST_PATH,
  "host-probes": {
    // A live cluster has shown a policy of this name, but neither AKS's manual nor its initiative has the rule.
    level: "doubted",
    fix: "remove host, so that the pod's own address is used",
    breaches: (subject) => {
      const handlers = containersOf(subject).flatMap((container) =>
        HANDLERS.map(([key, ...rest]) => container.get(key, ...rest)),
      );
      const hosts = handlers.flatMap((handler) => [handler.get("httpGet", "host"), handler.get("tcpSocket", "host")]);
      return where(hosts, (host) => host.text && `${ownerOf(host, subject)} aims a probe or a hook at ${host.text}`);
    },
  },
  capabilities: baseline("drop it", (subject) =>
    only(
      CAPABILITIES,
      settings(subject, "capabilities", "add").flatMap(({ items }) => items),
      subject,
    ),
  ),
  seccomp: baseline("use RuntimeDefault", (subject) =>
    only(["RuntimeDefault", "Localhost"], settings(subject, "seccompProfile", "type"), subject),
  ),
  apparmor: baseline("use the runtime's default profile", (subject) => {
    const annotations = podOf(subject).get("metadata", "annotations");
    const annotated = annotations.keys
      .filter((key) => key.startsWith("container.apparmor.security.beta.kubernetes.io/"))
      .map((key) => annotations.get(key))
      .filter(({ text }) => !text.startsWith("localhost/"));
    return [
      ...only(["RuntimeDefault", "Localhost"], settings(subject, "appArmorProfile", "type"), subject),
      ...only(["runtime/default"], annotated, subject),
    ];
  }),
  selinux: baseline("remove it", (subject) => [
    ...only(SELINUX_TYPES, settings(subject, "seLinuxOptions", "type"), subject),
    ...only(
      [],
      ["user", "role"].flatMap((key) => settings(subject, "seLinuxOptions", key)),
      subject,
    ),
  ]),
  "proc-mount": baseline("remove it", (subject) => only(["Default"], settings(subject, "procMount"), subject)),
  sysctls: {
    ...baseline("remove it", (subject) =>
      sysctls(
        subject,
        (name) => ![...SYSCTLS, ...NEWER_SYSCTLS].includes(name) && `the sysctl ${name} is not among the safe ones`,
      ),
    ),
    doubts: (subject) =>
      sysctls(subject, (name) => NEWER_SYSCTLS.includes(name) && `AKS may not count the sysctl ${name} as safe`),
  },
};
