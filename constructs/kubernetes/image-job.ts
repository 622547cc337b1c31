import type { ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import { Component } from "../terraform/component";

export class ImageJob extends Component {
  readonly healthy!: ITerraformDependable;

  constructor(scope: Construct, id: string, _props: object) {
    super(scope, id);
    throw new Error("not written yet");
  }
}
