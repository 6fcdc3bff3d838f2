{{- /*
The chart has no manifests of its own: make chart packs the release's install.yaml, and this applies the values to it.
The CRDs are templates, so that helm upgrade updates them, and are kept, so that helm uninstall deletes no user data.
*/}}
{{- $manifests := .Files.Get "install.yaml" | required "this is only the chart's source: run make chart and install the package in dist/" }}
{{- $manifests = replace "namespace: sluice-system" (printf "namespace: %q" .Release.Namespace) $manifests }}
{{- range splitList "\n---\n" $manifests }}
  {{- $object := fromYaml . }}
  {{- if eq $object.kind "Namespace" }}
    {{- continue }}
  {{- else if eq $object.kind "CustomResourceDefinition" }}
    {{- $_ := merge $object.metadata (dict "annotations" (dict "helm.sh/resource-policy" "keep")) }}
  {{- else if eq $object.kind "Deployment" }}
    {{- include "sluice.deployment" (dict "deployment" $object "Values" $.Values) }}
  {{- else if and (eq $object.kind "Service") (eq $object.metadata.name "sluice-gateway") }}
    {{- $_ := set $object.spec "type" $.Values.gateway.service.type }}
    {{- $_ = merge $object.metadata (dict "annotations" $.Values.gateway.service.annotations) }}
  {{- end }}
---
{{ toYaml $object }}
{{- end }}
