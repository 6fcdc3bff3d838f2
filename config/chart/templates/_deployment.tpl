{{- /* Mutates .deployment with the values under its container's name. */}}
{{- define "sluice.deployment" }}
  {{- $pod := .deployment.spec.template }}
  {{- $container := first $pod.spec.containers }}
  {{- $own := get .Values $container.name }}

  {{- $_ := set .deployment.spec "replicas" $own.replicas }}
  {{- $_ = merge $pod.metadata (dict "labels" $own.podLabels "annotations" $own.podAnnotations) }}
  {{- range $field, $value := pick $own "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
    {{- if $value }}{{ $_ = mergeOverwrite $pod.spec (dict $field $value) }}{{ end }}
  {{- end }}
  {{- with .Values.imagePullSecrets }}{{ $_ = set $pod.spec "imagePullSecrets" . }}{{ end }}

  {{- $repository := .Values.image.repository | default (regexReplaceAll ":[^:]+$" $container.image "") }}
  {{- $tag := .Values.image.tag | default (splitList ":" $container.image | last) }}
  {{- $_ = set $container "image" (printf "%s:%s" $repository $tag) }}
  {{- range $container.env }}
    {{- if eq .name "RUNNER_IMAGE" }}{{ $_ = set . "value" $container.image }}{{ end }}
  {{- end }}
  {{- with .Values.image.pullPolicy }}{{ $_ = set $container "imagePullPolicy" . }}{{ end }}
  {{- with $own.resources }}{{ $_ = set $container "resources" . }}{{ end }}

  {{- /* If a flag is repeated, the last value applies. */}}
  {{- $args := $container.args }}
  {{- if eq $container.name "manager" }}
    {{- with .Values.gatewayURL }}{{ $args = append $args (print "--gateway-url=" .) }}{{ end }}
    {{- range $kind, $image := .Values.stepImages }}
      {{- if $image }}{{ $args = append $args (printf "--%s-image=%s" $kind $image) }}{{ end }}
    {{- end }}
    {{- range $name, $limit := .Values.quotaDefaults }}
      {{- $args = append $args (printf "--%s=%d" (kebabcase $name) (int $limit)) }}
    {{- end }}
  {{- end }}
  {{- $_ = set $container "args" (concat $args $own.extraArgs) }}
{{- end }}
