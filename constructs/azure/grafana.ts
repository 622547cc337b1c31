import { DashboardGrafana } from "@cdktf/provider-azurerm/lib/dashboard-grafana";
import type { Construct } from "constructs";
import { Component } from "../terraform/component";
import { inGroup, type InGroupProps } from "./in-group";

export interface GrafanaProps extends InGroupProps {
  /** At most 23 characters. */
  readonly name: string;
  readonly monitorWorkspaceId: string;
}

/** Managed Grafana over a Prometheus workspace. It shows nothing until its identity has Monitoring Data Reader. */
export class Grafana extends Component {
  readonly endpoint: string;

  constructor(scope: Construct, id: string, props: GrafanaProps) {
    super(scope, id);
    this.endpoint = new DashboardGrafana(this, "Default", {
      ...inGroup(props),
      name: props.name,
      grafanaMajorVersion: "12",
      identity: { type: "SystemAssigned" },
      azureMonitorWorkspaceIntegrations: [{ resourceId: props.monitorWorkspaceId }],
    }).endpoint;
  }
}
