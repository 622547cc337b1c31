import { checkIdentities, checkPulls } from "./access";
import { checkAppNames, checkKinds, checkPorts } from "./apps";
import { checkCapacity, checkDisks } from "./capacity";
import { checkLetsEncrypt } from "./certificates";
import { CHART_RULES } from "./charts";
import { CONTAINER_RULES } from "./containers";
import { checkCycles, checkDependencies } from "./graph";
import { MANIFEST_RULES } from "./manifests";
import { checkCanary, checkNamespaces } from "./namespaces";
import { checkApexChart, checkCertManagerValues, checkOperatorCharts, checkOperatorVersions } from "./operators";
import { checkNodeLabels, checkPlacement, checkPools } from "./pools";
import { checkHosts, checkPaths } from "./routes";
import { VOLUME_RULES } from "./volumes";

export const WORKLOAD_RULES = [
  ...[checkOperatorCharts, checkOperatorVersions, checkApexChart, checkCertManagerValues],
  ...[checkPools, checkNodeLabels, checkPlacement, checkCapacity, checkDisks, checkNamespaces, checkCanary],
  ...[
    checkKinds,
    checkPorts,
    ...CHART_RULES,
    ...MANIFEST_RULES,
    checkAppNames,
    checkHosts,
    checkDependencies,
    checkCycles,
  ],
  ...[...CONTAINER_RULES, ...VOLUME_RULES, checkLetsEncrypt, checkPaths, checkPulls, checkIdentities],
];
