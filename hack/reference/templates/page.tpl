{{- define "gvList" -}}
{{- $api := first . -}}
# API reference

<!-- make generate writes this page from api/v1alpha1. -->

The kinds of `{{ $api.GroupVersionString }}`: {{ range $i, $kind := $api.SortedKinds }}{{ if $i }}, {{ end }}[{{ $kind }}](#{{ lower $kind }}){{ end }}.
`kubectl explain workflow.spec.steps` shows the same text.

A field in **bold** is required. A duration is whole numbers with the units `d`, `h`, `m` and `s`, such as `90s`, `1h30m`
or `14d`. A time is in RFC 3339.

{{- /* These types embed the fields of a base type, which are listed only for the base type. */}}
{{- $bases := dict "Step" "BodyStep" "BodyStep" "BasicStep" "Notify" "BasicStep" "ClusterQuotaSpec" "Limits" }}
{{- $onlyInlined := list "JobOptions" "KeyFiles" }}
{{- range $api.SortedTypes }}
{{- if and .Members (or .GVK .References) (not (has .Name $onlyInlined)) }}
{{- $inBase := dict }}{{ $shared := list }}{{ $base := get $bases .Name }}
{{- if $base }}{{ range (index $api.Types $base).Members }}{{ $_ := set $inBase .Name .Doc }}{{ end }}{{ end }}

## {{ .Name }}

{{ template "text" .Doc }}

| Field | Type | Meaning | Bounds |
|---|---|---|---|
{{- range .Members }}
{{- if and $base (eq (get $inBase .Name) .Doc) }}{{ $shared = append $shared (printf "`%s`" .Name) }}{{ else if ne .Name "metadata" }}
| {{ if index .Markers "optional" }}`{{ .Name }}`{{ else }}**`{{ .Name }}`**{{ end }} | {{ template "type" .Type }} | {{ template "text" .Doc }}
{{- if and .Default (not (regexMatch "^[-{]" .Default)) }} The default is `{{ .Default }}`.{{ end }} | {{ template "bounds" . }} |
{{- end }}
{{- end }}
{{- if $shared }}

From [{{ $base }}](#{{ lower $base }}): {{ join ", " $shared }}.
{{- end }}
{{- end }}
{{- end }}
{{ end -}}

{{- define "text" }}{{ regexReplaceAll "\\s+" . " " | trim | replace "|" "\\|" }}{{ end -}}

{{- define "type" -}}
{{- $kind := int .Kind }}{{ $alias := 0 }}{{ $map := 3 }}{{ $pointer := 4 }}{{ $slice := 5 }}
{{- $plain := dict "JSON" "any" "Duration" "duration" "Time" "time" "MicroTime" "time" "bool" "boolean" "int32" "integer" "int64" "integer" "float64" "number" }}
{{- if eq $kind $pointer }}{{ template "type" .UnderlyingType }}
{{- else if and (eq $kind $slice) (has .UnderlyingType.Name (list "byte" "uint8")) }}base64
{{- else if eq $kind $slice }}list of {{ template "type" .UnderlyingType }}
{{- else if eq $kind $map }}map of {{ template "type" .ValueType }}
{{- else if hasKey $plain .Name }}{{ get $plain .Name }}
{{- else if eq $kind $alias }}{{ template "type" .UnderlyingType }}
{{- else if hasPrefix "sluice.dev" .Package }}[{{ .Name }}](#{{ lower .Name }})
{{- else if .Package }}Kubernetes' {{ .Name }}
{{- else }}{{ .Name }}
{{- end }}
{{- end -}}

{{- define "bounds" -}}
{{- $bounds := list }}
{{- $words := dict "Minimum" "from %s" "Maximum" "to %s" "MaxItems" "%s items" "MaxLength" "%s characters" "Enum" "one of %s" }}
{{- range list "Enum" "Minimum" "Maximum" "MaxItems" "MaxLength" }}{{ $name := . }}
{{- range $.Validation }}
{{- $value := trimPrefix (print $name ": ") . }}
{{- /* The bounds of int32 and the length of a duration are not useful to a reader, so they are omitted. */}}
{{- if and (ne $value .) (not (contains "e+" $value)) (ne $.Type.Name "Duration") }}
{{- $bounds = append $bounds (printf (get $words $name) (trimAll "[] " $value | replace " " ", ")) }}
{{- end }}
{{- end }}
{{- end }}
{{- join " " $bounds }}
{{- end -}}
