{{- /* Gives, as JSON, a policy's peer for one component's pods. Takes (list $ COMPONENT). */}}
{{- define "loredb.peer" -}}
{{ dict "podSelector" (dict "matchLabels" (include "loredb.selector" . | fromYaml)) | toJson }}
{{- end }}

{{- /* The component "client" is the backup job and `helm test`. */}}
{{- $ports := dict "storage" (list 9480) "query" (list 9481) "gateway" (list 9470 9471 9472) }}
{{- $callers := dict "storage" (list "query" "storage") "query" (list "gateway") "gateway" (list "client" "mirror") }}
{{- $callee := dict "storage" "storage" "query" "storage" "gateway" "query" "client" "gateway" "mirror" "gateway" }}
{{- $outside := dict "storage" (list "etcd" "collector") "query" (list "etcd" "collector") "gateway" (list "collector") "client" (list "objectStore") "mirror" (list "postgres") }}
{{- if .Values.storage.restoreFrom }}
{{- $_ := set $outside "storage" (append $outside.storage "objectStore") }}
{{- end }}

{{- $policy := .Values.networkPolicy }}
{{- $egress := $policy.egress | default dict }}
{{- $components := list "storage" "query" "gateway" }}
{{- if $egress.enabled }}
{{- $components = append $components "client" }}
{{- end }}
{{- if (.Values.mirror).enabled }}
{{- $components = append $components "mirror" }}
{{- end }}

{{- if $policy.enabled }}
{{- range $component := $components }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "loredb.metadata" (list $ $component) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "loredb.selector" (list $ $component) | nindent 6 }}
  policyTypes: [Ingress{{ if $egress.enabled }}, Egress{{ end }}]
  {{- if or (hasKey $ports $component) (and (eq $component "mirror") $policy.metricsFrom) }}
  ingress:
    {{- if hasKey $ports $component }}
    - ports:
        {{- range get $ports $component }}
        - port: {{ . }}
        {{- end }}
      {{- if or (ne $component "gateway") $policy.gatewayFrom }}
      from:
        {{- if eq $component "gateway" }}
        {{- toYaml $policy.gatewayFrom | nindent 8 }}
        {{- end }}
        {{- range get $callers $component }}
        - {{ include "loredb.peer" (list $ .) }}
        {{- end }}
      {{- end }}
    {{- end }}
    {{- with $policy.metricsFrom }}
    - ports: [{ port: 9490 }]
      from: {{ toJson . }}
    {{- end }}
  {{- end }}
  {{- if $egress.enabled }}
  egress:
    # A cluster's DNS may be a pod in any namespace, or an address on the node.
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
    - to: [{{ include "loredb.peer" (list $ (get $callee $component)) }}]
      ports:
        {{- range get $ports (get $callee $component) }}
        - port: {{ . }}
        {{- end }}
    {{- range $peer := append (get $outside $component) "extra" }}
    {{- range get $egress $peer | default list }}
    - {{ toJson . }}
    {{- end }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}
