{{/* Names and labels.

`helm upgrade --reuse-values` keeps an older chart's defaults in place of this one's. So every
template must do without the values that 0.1.0 lacked, as in `(.Values.mirror).enabled`. */}}

{{- define "loredb.appName" -}}
{{- .Values.nameOverride | default "loredb" -}}
{{- end }}

{{/* What every object's name starts with. It is short enough for a pod's or a job's suffix. */}}
{{- define "loredb.name" -}}
{{- $app := include "loredb.appName" . -}}
{{- $usual := contains $app .Release.Name | ternary .Release.Name (print .Release.Name "-" $app) -}}
{{- .Values.fullnameOverride | default $usual | trunc 40 | trimSuffix "-" -}}
{{- end }}

{{- define "loredb.secret" -}}
{{- .Values.auth.existingSecret | default (include "loredb.name" .) -}}
{{- end }}

{{- define "loredb.backupClaim" -}}
{{- .Values.backup.existingClaim | default (print (include "loredb.name" .) "-backups") -}}
{{- end }}

{{- define "loredb.backupMaxAgeHours" -}}
{{- .Values.backup.maxAgeHours | default 26 | int -}}
{{- end }}

{{/* Empty means the namespace's default account. */}}
{{- define "loredb.serviceAccount" -}}
{{- with .Values.serviceAccount -}}
{{- if .name }}{{ .name }}{{ else if .create }}{{ include "loredb.name" $ }}{{ end -}}
{{- end -}}
{{- end }}

{{/* The name that the gateway's certificate is checked against. */}}
{{- define "loredb.gatewayHost" -}}
{{- .Values.tls.hostname | default (print (include "loredb.name" .) "-gateway") -}}
{{- end }}

{{/* One release may hold the chart twice, under two names, and each needs its own keys in etcd. */}}
{{- define "loredb.etcdPrefix" -}}
{{- $parts := list "/loredb" .Release.Namespace .Release.Name .Values.nameOverride | compact -}}
{{- .Values.etcd.prefix | default (join "/" $parts) -}}
{{- end }}

{{- define "loredb.image" -}}
{{- $repository := .Values.image.repository -}}
{{- with (.Values.global).imageRegistry -}}
{{- /* As for Docker, the first part is a registry if it has a dot or a port, or is localhost. */ -}}
{{- $path := regexReplaceAll "^([^/]*[.:][^/]*|localhost)/" $repository "" -}}
{{- $repository = print (trimSuffix "/" .) "/" $path -}}
{{- end -}}
{{ $repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- with .Values.image.digest }}@{{ . }}{{ end -}}
{{- end }}

{{/* These take (list $ COMPONENT). Kubernetes refuses any change to a workload's selector. */}}
{{- define "loredb.selector" -}}
app.kubernetes.io/name: {{ include "loredb.appName" (first .) | quote }}
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "loredb.labels" -}}
{{- $ := first . -}}
{{- $labels := include "loredb.selector" . | fromYaml -}}
{{- $_ := set $labels "app.kubernetes.io/version" $.Chart.AppVersion -}}
{{- $_ = set $labels "app.kubernetes.io/managed-by" $.Release.Service -}}
{{- merge $labels ($.Values.commonLabels | default dict) | toYaml -}}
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
