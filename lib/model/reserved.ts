const words = (text: string): readonly string[] => text.trim().split(/\s+/);

/** AKS refuses every write to these, even a cluster admin's. */
export const PROTECTED_NAMESPACES = words(`
  kube-system gatekeeper-system aks-istio-system aks-istio-ingress aks-istio-egress app-routing-system flux-system
  aks-command aks-periscope aks-static-egress-gateway calico-system tigera-system azappconfig-system azureml dapr-system
  dataprotection-microsoft acstor sc-system azure-extensions-usage-system azuresecuritylinuxagent`);

/** Deployment Safeguards never judges these, so the gate could not pass in one. */
export const UNJUDGED_NAMESPACES = words("fleet-system azurelustre-system gadget");

export function belongsToAks(namespace: string): boolean {
  return namespace.startsWith("kube-") || [...PROTECTED_NAMESPACES, ...UNJUDGED_NAMESPACES].includes(namespace);
}

export const CONVENTION_TAGS = words("project environment owner layer");

/** AKS's own NodePools. */
export const RESERVED_POOLS = words("default system-surge");

export const RESERVED_RANGES = words("169.254.0.0/16 172.30.0.0/16 172.31.0.0/16 192.0.2.0/24");

/** Keys that the NodePool CRD refuses, and the domains that AKS, Karpenter and the kubelet fill in themselves. */
export function isReservedNodeLabel(key: string): boolean {
  return (
    /^(agentpool|storageprofile|storagetier|accelerator|kubernetes\.io\/hostname)$/.test(key) ||
    /^[^/]*(karpenter\.sh|karpenter\.azure\.com|kubernetes\.azure\.com)(\/|$)/.test(key)
  );
}

/** PostgreSQL settings that CNPG keeps for itself. */
export const FIXED_PARAMETERS = words(`
  allow_system_table_mods archive_cleanup_command archive_command archive_mode bonjour bonjour_name cluster_name
  config_file data_directory data_sync_retry event_source external_pid_file hba_file hot_standby ident_file
  jit_provider listen_addresses log_destination log_directory log_file_mode log_filename log_rotation_age
  log_rotation_size log_truncate_on_rotation logging_collector pg_failover_slots.primary_dsn
  pg_failover_slots.standby_slot_names port primary_conninfo primary_slot_name promote_trigger_file
  recovery_end_command recovery_min_apply_delay recovery_target recovery_target_action recovery_target_inclusive
  recovery_target_lsn recovery_target_name recovery_target_time recovery_target_timeline recovery_target_xid
  restart_after_crash restore_command shared_preload_libraries ssl ssl_ca_file ssl_cert_file ssl_crl_file
  ssl_dh_params_file ssl_ecdh_curve ssl_key_file ssl_passphrase_command ssl_passphrase_command_supports_reload
  ssl_prefer_server_ciphers stats_temp_directory synchronized_standby_slots synchronous_standby_names syslog_facility
  syslog_ident syslog_sequence_numbers syslog_split_messages temp_tablespaces unix_socket_directories
  unix_socket_group unix_socket_permissions`);
