{{/* An upgrade puts back every field that it is given. These two edit .object, so that it leaves a few as they are. */}}

{{/* The count that an autoscaler chose. None but KEDA's scales up from zero, and a declared zero always stops the pods. */}}
{{- define "keepScale" }}
{{- $object := .object }}
{{- if dig "spec" "replicas" 0 $object }}
  {{- /* The release's own autoscalers count as they are declared, since this upgrade may add or remove one. */}}
  {{- $autoscalers := list }}
  {{- range .objects }}
    {{- if and (eq .kind "HorizontalPodAutoscaler") (eq (.metadata.namespace | default $.release.Namespace) $.namespace) }}
      {{- $autoscalers = append $autoscalers . }}
    {{- end }}
  {{- end }}
  {{- range (lookup "autoscaling/v2" "HorizontalPodAutoscaler" .namespace "").items }}
    {{- $marks := .metadata.annotations | default dict }}
    {{- $isOwn := and (eq (get $marks "meta.helm.sh/release-name") $.release.Name) (eq (get $marks "meta.helm.sh/release-namespace") $.release.Namespace) }}
    {{- if or .metadata.ownerReferences (not $isOwn) }}{{ $autoscalers = append $autoscalers . }}{{ end }}
  {{- end }}
  {{- range $autoscalers }}
    {{- if and (eq .spec.scaleTargetRef.kind $object.kind) (eq .spec.scaleTargetRef.name $object.metadata.name) }}
      {{- $live := lookup $object.apiVersion $object.kind $.namespace $object.metadata.name }}
      {{- $owner := .metadata.ownerReferences | default (list dict) | first }}
      {{- if and $live (or $live.spec.replicas (eq (get $owner "kind") "ScaledObject")) }}
        {{- $_ := set $object.spec "replicas" $live.spec.replicas }}
      {{- end }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}

{{/* The resources that AKS gave a Job when it was made. They cannot be changed, so sending ours would fail the upgrade. */}}
{{- define "keepResources" }}
{{- $live := lookup "batch/v1" "Job" .namespace .object.metadata.name }}
{{- range $list := list "containers" "initContainers" }}
  {{- range $container := dig "spec" "template" "spec" $list list $.object }}
    {{- range dig "spec" "template" "spec" $list list $live }}
      {{- if eq .name $container.name }}{{ $_ := set $container "resources" .resources }}{{ end }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}
