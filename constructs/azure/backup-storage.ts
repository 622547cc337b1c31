import type { Construct } from "constructs";
import { resourceGroupId, resourceId } from "../../lib/model/ids";
import { Component } from "../terraform/component";
import { ArmDeployment } from "./arm-deployment";
import { lastingGroup, type LastingGroupProps } from "./lasting-group";

const ACCOUNTS = "Microsoft.Storage/storageAccounts";
const apiVersion = "2023-05-01";

export interface BackupStorageProps extends LastingGroupProps {
  readonly accountName: string;
  /** One that leaves this list stays in Azure, with its blobs. */
  readonly containers: readonly string[];
}

/** Zone-redundant Blob storage for backups, with Entra sign-in only. No Terraform run deletes any of it. */
export class BackupStorage extends Component {
  constructor(scope: Construct, id: string, props: BackupStorageProps) {
    super(scope, id);
    const { subscriptionId, resourceGroupName, location, accountName, containers, tags } = props;
    const accountId = resourceId(resourceGroupId(subscriptionId, resourceGroupName), ACCOUNTS, accountName);
    const softDelete = { enabled: true, days: 7 };

    const group = lastingGroup(this, props);
    new ArmDeployment(this, "account", {
      label: accountName,
      into: { resourceGroupName },
      resources: [
        {
          type: ACCOUNTS,
          apiVersion,
          name: accountName,
          location,
          tags,
          kind: "StorageV2",
          sku: { name: "Standard_ZRS" },
          properties: {
            allowBlobPublicAccess: false,
            allowSharedKeyAccess: false,
            minimumTlsVersion: "TLS1_2",
            supportsHttpsTrafficOnly: true,
          },
        },
        {
          type: `${ACCOUNTS}/blobServices`,
          apiVersion,
          name: `${accountName}/default`,
          dependsOn: [accountId],
          properties: { deleteRetentionPolicy: softDelete, containerDeleteRetentionPolicy: softDelete },
        },
        ...containers.toSorted().map((container) => ({
          type: `${ACCOUNTS}/blobServices/containers`,
          apiVersion,
          name: `${accountName}/default/${container}`,
          dependsOn: [`${accountId}/blobServices/default`],
          properties: { publicAccess: "None" },
        })),
      ],
      tags,
      dependsOn: [group],
    });
  }
}
