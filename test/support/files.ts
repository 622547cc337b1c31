/** Contents that one of CDKTF, Terraform, Helm or YAML would change, if it could. */
export const AWKWARD_FILES = {
  templates: Buffer.from('${HOME} $${a} %{if} {{ .Values }} <no value> "\\" $(X)\n---\n\ttail  \r\n$'),
  token: Buffer.from("${TfToken[TOKEN.1]}"),
  unicode: Buffer.from("Grüße, 世界 😀"),
  unnormalised: Buffer.from("e\u0301 \u212b \u1100\u1161"),
  controls: Buffer.from("\ufeffa\u0085b\u2028c\x7f\x1b[0m"),
  latin1: Buffer.from("Grüße", "latin1"),
  binary: Buffer.from(Array.from({ length: 256 }, (_, byte) => byte)),
  empty: Buffer.alloc(0),
};

/** By its path in the container, the bytes that the kubelet would mount from a ConfigMap. */
export function mountedBytes(pod, { data = {}, binaryData = {} }) {
  const mounts = pod.containers[0].volumeMounts.filter(({ subPath }) => subPath);
  return Object.fromEntries(
    mounts.map(({ mountPath, subPath: key }) => [
      mountPath,
      key in data ? Buffer.from(data[key]) : Buffer.from(binaryData[key], "base64"),
    ]),
  );
}
