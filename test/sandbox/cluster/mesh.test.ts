import { requiresMutualTls } from "../../../sandbox/cluster/operators/mesh";
import { worldOf } from "./objects";

const MESHED = { "istio.io/rev": "asm-1-30" };
const STRICT = { mtls: { mode: "STRICT" } };
const open = (port) => ({
  selector: { matchLabels: { app: "hook" } },
  portLevelMtls: { [port]: { mode: "PERMISSIVE" } },
});

test.each([
  ["a sidecar under a strict policy", MESHED, [STRICT], {}, true],
  ["no policy", MESHED, [], {}, false],
  ["a namespace outside the mesh", {}, [STRICT], {}, false],
  ["a pod that opts out", MESHED, [STRICT], { "sidecar.istio.io/inject": "false" }, false],
  ["an excluded port", MESHED, [STRICT], { "traffic.sidecar.istio.io/excludeInboundPorts": "80, 9443" }, false],
  ["a policy that opens the port", MESHED, [STRICT, open(9443)], {}, false],
  ["one that opens another", MESHED, [STRICT, open(80)], {}, true],
])("with %s, the API server is refused: %#", (_name, labels, policies, annotations, refused) => {
  const world = worldOf([
    { kind: "Namespace", metadata: { name: "tools", labels } },
    ...policies.map((spec) => ({ kind: "PeerAuthentication", metadata: { namespace: "tools" }, spec })),
  ]);
  const pod = { metadata: { namespace: "tools", labels: { app: "hook" }, annotations } };
  expect(requiresMutualTls(world, pod, "9443")).toBe(refused);
});
