/** What can be made to go wrong inside the cluster. The first two happen once; the others last until disarmed. */
export type ClusterFault = "helm-timeout" | "api-server-restart" | "database-never-ready" | "slow-access";
