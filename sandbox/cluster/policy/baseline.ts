import { DOUBTED_SYSCTLS, READABLE_HOST_PATHS } from "./doubts";
import { ALL_CONTAINERS } from "./rules";

const CAPABILITIES = `AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP
  SETUID SYS_CHROOT`.split(/\s+/);
const SYSCTLS = `kernel.shm_rmid_forced net.ipv4.ip_local_port_range net.ipv4.ip_unprivileged_port_start
  net.ipv4.tcp_syncookies net.ipv4.ping_group_range net.ipv4.ip_local_reserved_ports net.ipv4.tcp_keepalive_time
  net.ipv4.tcp_fin_timeout net.ipv4.tcp_keepalive_intvl net.ipv4.tcp_keepalive_probes`.split(/\s+/);
const SELINUX_TYPES = ["", "container_t", "container_init_t", "container_kvm_t", "container_engine_t"];

const list = JSON.stringify;

/** That the pod's security context and each container's meet a condition. */
function inEveryContext(condition: string): string {
  return `object.spec.?securityContext.${condition} && ${ALL_CONTAINERS}.all(c, c.?securityContext.${condition})`;
}

const MOUNTS = "c.?volumeMounts.orValue([]).filter(m, m.name == v.name)";
const READABLE = `${list(READABLE_HOST_PATHS)}.exists(folder, (v.hostPath.path + '/').startsWith(folder + '/'))`;

/** What each of Baseline Pod Security's policies requires of a Pod. What is only doubted is let through. */
export const BASELINE = {
  "privileged-containers": `${ALL_CONTAINERS}.all(c, !c.?securityContext.?privileged.orValue(false))`,
  "host-process": inEveryContext("?windowsOptions.?hostProcess.orValue(false) == false"),
  "host-namespaces": ["Network", "PID", "IPC"].map((name) => `!object.spec.?host${name}.orValue(false)`).join(" && "),
  "host-ports": `${ALL_CONTAINERS}.all(c, c.?ports.orValue([]).all(p, p.?hostPort.orValue(0) == 0))`,
  "hostpath-volumes": `object.spec.?volumes.orValue([]).filter(v, has(v.hostPath)).all(v,
    (${READABLE} || ${ALL_CONTAINERS}.exists(c, size(${MOUNTS}) > 0)) &&
    ${ALL_CONTAINERS}.all(c, c.image.startsWith('mcr.microsoft.com/') ||
      ${MOUNTS}.all(m, m.?readOnly.orValue(false) && (${READABLE} || m.mountPath == '/hostfs'))))`,
  capabilities: `${ALL_CONTAINERS}.all(c,
    c.?securityContext.?capabilities.?add.orValue([]).all(name, name in ${list(CAPABILITIES)}))`,
  seccomp: inEveryContext("?seccompProfile.?type.orValue('') != 'Unconfined'"),
  // The API server has by now copied the older annotations to this field.
  apparmor: inEveryContext("?appArmorProfile.?type.orValue('') != 'Unconfined'"),
  selinux: [`type.orValue('') in ${list(SELINUX_TYPES)}`, "user.orValue('') == ''", "role.orValue('') == ''"]
    .map((condition) => inEveryContext(`?seLinuxOptions.?${condition}`))
    .join(" && "),
  "proc-mount-type": `${ALL_CONTAINERS}.all(c, c.?securityContext.?procMount.orValue('Default') == 'Default')`,
  sysctls: `object.spec.?securityContext.?sysctls.orValue([]).all(s, s.name in ${list([...SYSCTLS, ...DOUBTED_SYSCTLS])})`,
};
