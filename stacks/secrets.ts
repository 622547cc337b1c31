import type { Construct } from "constructs";
import type { Secret } from "../constructs/kubernetes/secret";
import type { Model } from "../lib/model/model";
import type { Dependencies } from "./delivery/delivery";

type Base = Pick<Dependencies, "gated" | "operators" | "databases">;

/** By name. Each one's `ready` passes once it is whole, with any values from the vault. */
export function addSecrets(_stack: Construct, _model: Model, _base: Base): Map<string, Secret> {
  return new Map();
}
