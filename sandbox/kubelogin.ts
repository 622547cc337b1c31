import { AKS_CLIENT_ID, AKS_SERVER_ID } from "./kubeconfig";

/**
 * Azure's kubelogin as a shell script, which starts at once. It takes its settings as the real one does, refuses what
 * that or Entra would refuse, and then hands out the caller's token. No person, CLI or managed identity is asked.
 */
export const KUBELOGIN = `fail() { echo "Error: $*" >&2; exit 1; }
case $1 in
  --version) echo "kubelogin version (drydock sandbox stand-in)"; exit ;;
  get-token) shift ;;
  *) fail "unknown command \\"$1\\" for \\"kubelogin\\"" ;;
esac
login=devicecode server= client= tenant= secret= file= variables=AZURE
while [ $# -gt 0 ]; do
  flag=\${1%%=*}
  case $flag in
    --disable-environment-override) variables=none; shift; continue ;;
    --use-azurerm-env-vars) [ $variables = none ] || variables=ARM; shift; continue ;;
    --legacy | --disable-instance-discovery) shift; continue ;;
    --login | -l | --server-id | --client-id | --client-secret | --tenant-id | -t | --environment | -e) ;;
    --timeout | --cache-dir | --authority-host | --federated-token-file | --identity-resource-id) ;;
    *) fail "unknown flag: $flag" ;;
  esac
  if [ "$flag" != "$1" ]; then value=\${1#*=}; shift
  elif [ $# -ge 2 ]; then value=$2; shift 2
  else fail "flag needs an argument: $flag"; fi
  case $flag in
    --login | -l) login=$value ;;
    --server-id) server=$value ;;
    --client-id) client=$value ;;
    --client-secret) secret=$value ;;
    --tenant-id | -t) tenant=$value ;;
    --federated-token-file) file=$value ;;
  esac
done
case $variables in
  ARM) client=\${ARM_CLIENT_ID-$client} secret=\${ARM_CLIENT_SECRET-$secret} tenant=\${ARM_TENANT_ID-$tenant} ;;
  AZURE) client=\${AZURE_CLIENT_ID-$client} secret=\${AZURE_CLIENT_SECRET-$secret} tenant=\${AZURE_TENANT_ID-$tenant} ;;
esac
if [ $variables != none ]; then
  login=\${AAD_LOGIN_METHOD-$login}
  [ "$login" != workloadidentity ] || client=\${AZURE_CLIENT_ID-$client} file=\${AZURE_FEDERATED_TOKEN_FILE-$file}
fi
case $login in
  azurecli | azd | msi) ;;
  devicecode | interactive | spn | workloadidentity | ropc | azurepipelines)
    [ -n "$client" ] || fail "client ID cannot be empty"
    [ -n "$tenant" ] || fail "tenant ID cannot be empty" ;;
  *) fail "'$login' is not a supported login method" ;;
esac
[ -n "$server" ] || fail "server-id is required"
case $login in
  spn)
    [ -n "$secret" ] || fail "client secret cannot be empty"
    [ "$secret" = "$DRYDOCK_SANDBOX_SECRET" ] || fail "AADSTS7000215: Invalid client secret provided." ;;
  workloadidentity) [ -n "$file" ] || fail "federated token file cannot be empty" ;;
  devicecode | interactive) [ "$client" = ${AKS_CLIENT_ID} ] || fail "AADSTS700016: The application was not found." ;;
  ropc | azurepipelines) fail "the sandbox does not model the login method $login" ;;
esac
[ "$server" = ${AKS_SERVER_ID} ] || fail "AADSTS500011: The resource principal named $server was not found."
case $KUBERNETES_EXEC_INFO in *'client.authentication.k8s.io/v1"'*) version=v1 ;; *) version=v1beta1 ;; esac
printf '{"kind":"ExecCredential","apiVersion":"client.authentication.k8s.io/%s","status":{"token":"%s"}}\\n' \\
  "$version" "$DRYDOCK_SANDBOX_TOKEN\${tenant:+@$tenant}"`;
