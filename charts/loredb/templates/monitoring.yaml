{{- $name := include "loredb.name" . }}
{{- $own := omit (include "loredb.selector" (list $ "metrics") | fromYaml) "app.kubernetes.io/component" }}
{{- $labels := include "loredb.labels" (list $ "metrics") | fromYaml }}
{{- $labels = merge (include "loredb.selector" (list $ "metrics") | fromYaml) .Values.monitoring.labels $labels }}
{{- /* The alerts and the dashboard know LoreDB's processes by "loredb" in their job. */}}
{{- $job := print $name (contains "loredb" $name | ternary "" "-loredb") "-metrics" }}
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
  endpoints:
    - port: metrics
      relabelings: [{ action: replace, targetLabel: job, replacement: {{ quote $job }} }]
{{- end }}
{{- if .Values.monitoring.prometheusRule }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{ toJson $metadata }}
{{- $groups := (.Files.Get "files/alerts.yaml" | fromYaml).groups }}
{{- if .Values.backup.enabled }}
{{- /* The file suits any Prometheus. Here it gets this release's age, and sees only this release. */}}
{{- $hours := include "loredb.backupMaxAgeHours" . }}
{{- $metric := "loredb_backup_last_success_timestamp_seconds" }}
{{- $rules := .Files.Get "files/backup-alerts.yaml" }}
{{- $rules = $rules | replace "26 * 3600" (print $hours " * 3600") | replace "26h" (print $hours "h") }}
{{- $rules = $rules | replace $metric (printf "%s{namespace=%q, job=%q}" $metric .Release.Namespace $job) }}
{{- $groups = concat $groups (fromYaml $rules).groups }}
{{- end }}
spec:
  groups: {{- toYaml $groups | nindent 4 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{ merge (dict "labels" (dict "grafana_dashboard" "1")) $metadata | toJson }}
data:
  loredb.json: {{ .Files.Get "files/dashboard.json" | fromJson | toJson | quote }}
{{- end }}
