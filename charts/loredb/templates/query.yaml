{{- $args := list (print "--storage=" (include "loredb.storageAddress" (list $ .Values.storage.primary))) }}
{{- $replicas := list }}
{{- range without (until (int .Values.storage.replicas)) (int .Values.storage.primary) }}
{{- $replicas = append $replicas (include "loredb.storageAddress" (list $ .)) }}
{{- end }}
{{- if $replicas }}
{{- $args = append $args (print "--storage-replicas=" (join "," $replicas)) }}
{{- end }}
{{- if .Values.etcd.endpoints }}
{{- $args = list }}
{{- end }}
{{ include "loredb.deployment" (dict "root" $ "role" "query" "args" $args "ports" (dict "grpc" 9481) "secrets" dict) }}
---
apiVersion: v1
kind: Service
metadata: {{- include "loredb.metadata" (list $ "query") | nindent 2 }}
spec:
  clusterIP: None # so that each gateway sees every pod, and takes turns among them
  selector: {{- include "loredb.selector" (list $ "query") | nindent 4 }}
  ports: [{ name: grpc, port: 9481 }]
