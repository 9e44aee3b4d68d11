{{- $name := include "loredb.name" . }}
{{- $own := omit (include "loredb.selector" (list $ "metrics") | fromYaml) "app.kubernetes.io/component" }}
{{- $labels := merge (include "loredb.labels" (list $ "metrics") | fromYaml) .Values.monitoring.labels }}
{{- $metadata := dict "name" $name "namespace" .Release.Namespace "labels" $labels }}
apiVersion: v1
kind: Service
metadata: {{- include "loredb.metadata" (list $ "metrics") | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{ toJson $own }}
  ports: [{ name: metrics, port: 9490, targetPort: metrics }] # by name, which a job's pod lacks
{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{ toJson $metadata }}
spec:
  selector:
    matchLabels: {{- include "loredb.selector" (list $ "metrics") | nindent 6 }}
  endpoints: [{ port: metrics }]
{{- end }}
{{- if .Values.monitoring.prometheusRule }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{ toJson $metadata }}
spec: {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{ merge (dict "labels" (dict "grafana_dashboard" "1")) $metadata | toJson }}
data:
  loredb.json: {{ .Files.Get "files/dashboard.json" | fromJson | toJson | quote }}
{{- end }}
