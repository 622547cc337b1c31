{{- /*
An app's files are a ConfigMap that is named after its content. An earlier one stays in the release for as long as a pod
mounts it, so that the old pods of a failed rollout can still be replaced. A later upgrade then deletes it.
*/}}
{{- $declared := list }}
{{- $hasPods := false }}
{{- range .Values.objects }}
  {{- if eq .kind "ConfigMap" }}{{ $declared = append $declared .metadata.name }}{{ end }}
  {{- if has .kind (list "Deployment" "StatefulSet" "CronJob") }}{{ $hasPods = true }}{{ end }}
{{- end }}
{{- if and .Release.IsUpgrade $hasPods }}
{{- range $files := (lookup "v1" "ConfigMap" .Release.Namespace "").items }}
  {{- if and (eq (dig "metadata" "labels" "drydock/files" "" .) $.Release.Name) (not (has .metadata.name $declared)) }}
    {{- $mounted := list }}
    {{- range (lookup "v1" "Pod" $.Release.Namespace "").items }}
      {{- if not (has .status.phase (list "Succeeded" "Failed")) }}
        {{- range .spec.volumes }}{{ $mounted = append $mounted (dig "configMap" "name" "" .) }}{{ end }}
      {{- end }}
    {{- end }}
    {{- if has .metadata.name $mounted }}
---
{{ set (pick . "apiVersion" "kind" "data" "binaryData") "metadata" (pick .metadata "name" "namespace" "labels") | toJson }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}
