{{- /* Helm does not render a file outside templates/, so the Workflows in workflows/ are written as usual. */}}
{{- range $path, $_ := .Files.Glob "workflows/*.yaml" }}
---
{{ $.Files.Get $path }}
{{- end }}
