{{- range .Values.objects }}
{{- $object := deepCopy . }}
{{- $scope := dict "object" $object "namespace" (.metadata.namespace | default $.Release.Namespace) "objects" $.Values.objects "release" $.Release }}
{{- if and $.Release.IsUpgrade (eq .apiVersion "apps/v1") }}{{ include "keepScale" $scope }}{{ end }}
{{- if and $.Release.IsUpgrade (eq .apiVersion "batch/v1") (eq .kind "Job") }}{{ include "keepResources" $scope }}{{ end }}
{{- /* toJson, because Helm strips the text "<no value>" from what toYaml prints. */}}
---
{{ toJson $object }}
{{- end }}
