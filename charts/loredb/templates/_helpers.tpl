{{/* Short enough for a pod's or a job's suffix. */}}
{{- define "loredb.name" -}}
{{- contains "loredb" .Release.Name | ternary .Release.Name (print .Release.Name "-loredb") | trunc 40 | trimSuffix "-" -}}
{{- end }}

{{- define "loredb.secret" -}}
{{- .Values.auth.existingSecret | default (include "loredb.name" .) -}}
{{- end }}

{{- define "loredb.backupClaim" -}}
{{- .Values.backup.existingClaim | default (print (include "loredb.name" .) "-backups") -}}
{{- end }}

{{/* These take (list $ ROLE). */}}
{{- define "loredb.selector" -}}
app.kubernetes.io/name: loredb
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "loredb.labels" -}}
{{ include "loredb.selector" . }}
app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end }}

{{- define "loredb.metadata" -}}
name: {{ include "loredb.name" (first .) }}-{{ last . }}
namespace: {{ (first .).Release.Namespace | quote }}
labels: {{- include "loredb.labels" . | nindent 2 }}
{{- end }}

{{/* Takes (list $ ORDINAL). */}}
{{- define "loredb.storageAddress" -}}
{{- $name := include "loredb.name" (first .) -}}
{{ $name }}-storage-{{ last . }}.{{ $name }}-storage:9480
{{- end }}

{{/* These take (list $ SHARD). */}}
{{- define "loredb.shardName" -}}
{{ include "loredb.name" (first .) }}-storage{{ if last . }}-s{{ last . }}{{ end }}
{{- end }}

{{- define "loredb.shardSelector" -}}
{{ include "loredb.selector" (list (first .) "storage") }}
loredb/shard: {{ quote (last .) }}
{{- end }}

{{- define "loredb.podBasics" -}}
automountServiceAccountToken: false
# A Service named loredb would otherwise set LOREDB_PORT to a URL.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }
{{- with .Values.image.pullSecrets }}
imagePullSecrets: {{ toJson . }}
{{- end }}
{{- end }}

{{- define "loredb.containerBasics" -}}
image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end }}

{{- define "loredb.adminToken" -}}
valueFrom:
  secretKeyRef: { name: {{ include "loredb.secret" . | quote }}, key: admin-token }
{{- end }}
