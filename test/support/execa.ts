import { runInThisContext } from "node:vm";

// Jest's own `require` cannot load an ES module on Node 20. Node's can, and is reached from outside Jest's context.
const { createRequire } = runInThisContext("process").getBuiltinModule("node:module");
export const { execa, execaSync } = createRequire(__filename)("execa");
