{{- $callers := dict "storage" (list "query" "storage") "query" (list "gateway") }}
{{- range $role := list "storage" "query" "gateway" }}
{{- if ne $role "storage" }}{{/* each shard has its own */}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "loredb.metadata" (list $ $role) | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "loredb.selector" (list $ $role) | nindent 6 }}
{{- end }}
{{- with $.Values.networkPolicy }}{{ if .enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "loredb.metadata" (list $ $role) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "loredb.selector" (list $ $role) | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    {{- if eq $role "gateway" }}
    - ports: [{ port: 9470 }, { port: 9471 }, { port: 9472 }]
      {{- if .gatewayFrom }}
      from: {{ append .gatewayFrom (dict "podSelector" (dict "matchLabels" (include "loredb.selector" (list $ "client") | fromYaml))) | toJson }}
      {{- end }}
    {{- else }}
    - ports: [{ port: {{ eq $role "storage" | ternary 9480 9481 }} }]
      from:
        {{- range get $callers $role }}
        - podSelector:
            matchLabels: {{- include "loredb.selector" (list $ .) | nindent 14 }}
        {{- end }}
    {{- end }}
    {{- with .metricsFrom }}
    - ports: [{ port: 9490 }]
      from: {{ toJson . }}
    {{- end }}
{{- end }}{{ end }}
{{- end }}
