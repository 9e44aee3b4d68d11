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
  annotations: {{ toJson .Values.service.annotations }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "loredb.selector" (list $ "gateway") | nindent 4 }}
  ports:
    {{- range $name, $port := $ports }}
    - { name: {{ $name }}, port: {{ $port }} }
    {{- end }}
{{- with .Values.ingress }}{{ if .enabled }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "loredb.metadata" (list $ "gateway") | nindent 2 }}
  annotations: {{ toJson .annotations }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if .tlsSecret }}
  tls: [{ hosts: [{{ quote .host }}], secretName: {{ quote .tlsSecret }} }]
  {{- end }}
  rules:
    - host: {{ quote .host }}
      http:
        paths: # not /metrics, which needs no token
          {{- range list "/v1" "/mcp" }}
          - path: {{ . }}
            pathType: Prefix
            backend: { service: { name: {{ $name }}-gateway, port: { name: http } } }
          {{- end }}
{{- end }}{{ end }}
