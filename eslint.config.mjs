import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import { existsSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import ts from "typescript-eslint";

const MODEL = ["lib/model/"];
const RUNTIME = [...MODEL, "lib/clients/kube/", "lib/clients/git", "lib/runtime/"];
const INVENTORY = [...RUNTIME, "lib/clients/", "lib/inventory/"];
const COMMAND = [...INVENTORY, "lib/config/", "lib/commands/*"];
/** What constructs and the programs that Terraform runs agree on. */
const CONTRACTS = [
  ...["lib/clients/kube/contract", "lib/runtime/contract", "lib/runtime/gate/contract"],
  ...["lib/runtime/secrets/contract", "lib/inventory/entry"],
  ...["lib/clients/kube/kubelogin", "lib/clients/toolchain/pins"],
];
const READERS = ["manifests", "rendered", "values-files", "schema/cron"].map((name) => `lib/config/${name}`);

/**
 * What each part of the product may import, beside itself and the files directly in lib/. The first that matches counts.
 * `folder/` is all below it, and `folder/*` the files directly in it.
 */
const DIRECTIONS = {
  "lib/*": [],
  "lib/model/": [],
  "lib/config/": MODEL,
  "lib/clients/": MODEL,
  "lib/runtime/main": [...RUNTIME, "lib/cli/reporter"],
  "lib/runtime/post-render": [...RUNTIME, "lib/config/yaml/"],
  "lib/runtime/": RUNTIME,
  "lib/inventory/": INVENTORY,
  "lib/commands/azd": [...COMMAND, "lib/commands/deploy/", "lib/commands/doctor/"],
  "lib/commands/synth": [...COMMAND, "stacks/app"],
  "lib/commands/deploy/": [...COMMAND, "lib/commands/workdir/", "lib/commands/doctor/", "lib/commands/render/"],
  "lib/commands/check/": [...COMMAND, "lib/commands/render/"],
  "lib/commands/review/": [...COMMAND, "lib/commands/render/"],
  "lib/commands/pull/": [...COMMAND, "lib/commands/deploy/cluster"],
  "lib/commands/status/": [...COMMAND, "lib/commands/workdir/"],
  ...Object.fromEntries(
    ["render/", "doctor/", "init/", "workdir/", "*"].map((name) => [`lib/commands/${name}`, COMMAND]),
  ),
  "lib/cli/": [...COMMAND, "lib/commands/", "sandbox/"],
  "constructs/": [...MODEL, ...CONTRACTS, ...READERS],
  "stacks/app": [...MODEL, "stacks/", "constructs/", "lib/config/load", "lib/cli/reporter"],
  "stacks/": [...MODEL, ...CONTRACTS, "constructs/", "lib/inventory/stack-json"],
  // It is the independent check on the gate, the constructs and the commands.
  "sandbox/": [...MODEL, "lib/config/folder", "lib/config/manifests", "lib/clients/kube/", "lib/clients/toolchain/"],
};

const matches = (file, part) =>
  part.endsWith("*") ? dirname(file) === dirname(part) : part.endsWith("/") ? file.startsWith(part) : file === part;

const directions = {
  create(context) {
    const inProject = (path) => relative(import.meta.dirname, path).replaceAll(sep, "/");
    const file = inProject(context.filename).replace(/\.ts$/, "");
    const [part, allowed = []] = Object.entries(DIRECTIONS).find(([each]) => matches(file, each)) ?? [];
    const check = ({ source }) => {
      if (!source?.value?.startsWith(".")) return;
      const path = join(dirname(context.filename), source.value);
      const target = inProject(existsSync(`${path}.ts`) ? path : join(path, "index"));
      if (part && [part, "lib/*", ...allowed].some((each) => matches(target, each))) return;
      context.report({ node: source, message: `${part ?? file} may not import ${target}: see docs/architecture.md.` });
    };
    return { "ImportDeclaration, ImportExpression, ExportNamedDeclaration, ExportAllDeclaration": check };
  },
};

const barrel = {
  regex: "^@cdktf/provider-[a-z]+$",
  message: "Import one resource's module: the barrel costs seconds.",
};
const cdktf = { regex: "^(cdktf|constructs|@cdktf/.*)$", message: "This folder works without CDKTF." };
const impure = { regex: "^node:(?!crypto$)", message: "The model is pure." };
const forbid = (files, ...patterns) => ({ files, rules: { "no-restricted-imports": ["error", { patterns }] } });

export default defineConfig(
  { ignores: ["dist", "cdktf.out", ".drydock"] },
  js.configs.recommended,
  ts.configs.recommended,
  {
    files: ["**/*.ts"],
    ignores: ["test/**"],
    rules: { "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }] },
  },
  {
    files: ["{lib,stacks,constructs,sandbox}/**/*.ts"],
    plugins: { drydock: { rules: { directions } } },
    rules: {
      "drydock/directions": "error",
      "no-console": "error",
    },
  },
  { files: ["lib/cli/reporter.ts"], rules: { "no-console": "off" } },
  forbid(["**/*.ts"], barrel),
  forbid(["lib/**", "sandbox/**"], cdktf),
  forbid(["lib/model/**"], cdktf, impure),
  { files: ["lib/model/**"], rules: { "no-restricted-globals": ["error", "process", "Date"] } },
);
