import * as z from "zod";
import { between, duration, isUnique, map, matching } from "./parts";

/** The keys of each guarded domain that may be used all the same. */
const OPEN_KEYS = {
  "karpenter.sh": /^(capacity-type|nodepool)$/,
  "karpenter.azure.com":
    /^(aksnodeclass|placement-scope|sku-(name|family|series|version|cpu|memory|networking-accelerated|storage-(premium-capable|ultra-ssd|ephemeralos-maxsize)|gpu-(name|manufacturer|count)))$/,
  "kubernetes.azure.com":
    /^(mode|(scaleset)?priority|fips_enabled|os-sku|cluster|sku-(cpu|memory)|ebpf-(dataplane|host-routing)|network-policy|hostedvm)$/,
};
const POOL_LABEL = "karpenter.sh/nodepool";

function isRestricted(key: string): boolean {
  const [domain = "", name = ""] = key.split(/\/(.*)/s);
  return (
    /^(agentpool|storageprofile|storagetier|accelerator|kubernetes\.io\/hostname)$/.test(key) ||
    Object.entries(OPEN_KEYS).some(([own, open]) => domain.endsWith(own) && !(domain === own && open.test(name)))
  );
}

const qualifiedName = matching(
  /^([a-z\d]([-a-z\d]*[a-z\d])?(\.[a-z\d]([-a-z\d]*[a-z\d])?)*\/)?[a-zA-Z\d]([-\w.]*[a-zA-Z\d])?$/,
  "letters, digits and -_. after an optional example.com/ prefix",
);
const filled = z.string().min(1, "is empty");
const durationOrNever = matching(/^((\d+[smh])+|Never)$/, "Never, or a duration in h, m and s, such as 720h");
const QUANTITY = /^[-+]?(\d+(\.\d*)?|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?(\d+(\.\d*)?|\.\d+))?$/;
const amounts = z.record(
  z.string(),
  z
    .unknown()
    .refine(
      (amount) => Number.isInteger(amount) || (typeof amount === "string" && QUANTITY.test(amount)),
      'is not a whole number or a quantity, such as "0.5" or 400Gi',
    ),
);

const taints = z.array(
  map({
    key: qualifiedName,
    value: qualifiedName.optional(),
    effect: z.enum(["NoSchedule", "PreferNoSchedule", "NoExecute"]),
    // The API server lets a list pass for a time.
    timeAdded: z.union([matching(/^\d{4}-\d\d-\d\dT/i, "a time"), z.array(z.unknown())], "is not a time").optional(),
  }),
);

function requirements(reserved: (key: string) => boolean): z.ZodType {
  const requirement = map({
    key: qualifiedName.max(316).refine((key) => !reserved(key), "is a label that AKS reserves"),
    operator: z.enum(["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Gte", "Lt", "Lte"]),
    values: z.array(z.string()).default([]),
    minValues: between(1, 50).default(1),
  })
    .refine(
      ({ operator, values, minValues }) => operator !== "In" || values.length >= minValues,
      "uses In, which needs a value, and as many as minValues asks for",
    )
    .refine(
      ({ operator, values }) => !/^[GL]t/.test(operator) || /^(\+?\d+|-0+)$/.test(values.join()),
      "compares, which needs one whole number that is not negative",
    );
  return z.array(requirement).max(100);
}

const claimed = {
  nodeClassRef: map({ group: filled.regex(/^[^/]*$/, "is a group, and takes no version"), kind: filled, name: filled }),
  taints: taints.optional(),
  startupTaints: taints.optional(),
  expireAfter: durationOrNever.optional(),
  terminationGracePeriod: duration.optional(),
};

export const nodeClaimSpec = map({
  ...claimed,
  requirements: requirements(isRestricted),
  resources: map({ requests: amounts }).partial().optional(),
});

const budget = map({
  nodes: matching(/^((100|\d\d?)%|\d+)$/, 'a count or a percentage, such as "2" or 10%'),
  reasons: z.array(z.enum(["Underutilized", "Empty", "Drifted"])).refine(isUnique, "names a reason twice"),
  schedule: matching(
    /^@(annually|yearly|monthly|weekly|daily|midnight|hourly)|^(.\S*\s){4}./s,
    "a cron schedule of five fields",
  ),
  duration: matching(/^(\d+[hm]|\d+h\d+m)(0s)?$/, "a duration in hours and minutes, such as 1h30m"),
})
  .partial()
  .refine((given) => "schedule" in given === "duration" in given, "needs both schedule and duration, or neither");

const isRestrictedOnPool = (key: string): boolean => key === POOL_LABEL || isRestricted(key);

const labels = z
  .record(
    z.string().refine((key) => !isRestrictedOnPool(key), "is a label that AKS reserves"),
    matching(/^([a-zA-Z\d]([-\w.]{0,61}[a-zA-Z\d])?)?$/, "up to 63 letters, digits and -_."),
  )
  .refine((given) => Object.keys(given).length <= 100, "has more than 100 labels");

export const nodePoolSpec = map({
  template: map({
    metadata: map({ labels, annotations: z.record(z.string(), z.string()) })
      .partial()
      .optional(),
    spec: map({ ...claimed, requirements: requirements(isRestrictedOnPool) }),
  }),
  disruption: map({
    consolidateAfter: durationOrNever,
    consolidationPolicy: z.enum(["WhenEmpty", "WhenEmptyOrUnderutilized", "Balanced"]).optional(),
    budgets: z.array(budget).max(50).optional(),
  }).optional(),
  limits: amounts.default({}),
  weight: between(1, 100).optional(),
  replicas: z.int().min(0).optional(),
}).refine(
  ({ replicas, weight, limits }) =>
    replicas === undefined || (!weight && Object.keys(limits).every((resource) => resource === "nodes")),
  "has replicas, and so takes no weight, and no limit but nodes",
);
