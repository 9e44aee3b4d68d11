{{- $name := include "loredb.name" . }}
{{- $args := list (print "--query=" $name "-query:9481") }}
{{- if .Values.tls.existingSecret }}
{{- $args = concat $args (list "--tls-cert=/etc/loredb/tls/tls.crt" "--tls-key=/etc/loredb/tls/tls.key") }}
{{- end }}
{{- $ports := dict "ndjson" 9470 "grpc" 9471 "http" 9472 }}
{{ include "loredb.deployment" (dict "root" $ "role" "gateway" "args" $args "ports" $ports "secrets" (dict "tls" .Values.tls.existingSecret)) }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "loredb.metadata" (list $ "gateway") | nindent 2 }}
  {{- $forIngress := dict }}
  {{- if and .Values.ingress.enabled .Values.tls.existingSecret }}
  {{- $forIngress = include "loredb.traefikTlsAnnotations" . | fromYaml }}
  {{- end }}
  annotations: {{ include "loredb.overlay" (list $forIngress .Values.service.annotations) }}
spec:
  type: {{ .Values.service.type }}
  {{- with .Values.service.loadBalancerSourceRanges }}
  loadBalancerSourceRanges: {{ toJson . }}
  {{- end }}
  selector: {{- include "loredb.selector" (list $ "gateway") | nindent 4 }}
  ports:
    {{- range $name, $port := $ports }}
    - { name: {{ $name }}, port: {{ $port }} }
    {{- end }}
