{{/* Parts of the pods that call the gateway, and of those that reach the backups.
     Each takes $, and gives items of a YAML list. */}}

{{- define "loredb.clientEnv" -}}
- { name: LOREDB_HOST, value: {{ include "loredb.gatewayHost" . | quote }} }
{{- if and .Values.tls.existingSecret .Values.tls.privateAuthority }}
- { name: LOREDB_TLS_CA, value: /etc/loredb/tls/ca.crt }
{{- else if .Values.tls.existingSecret }}
- { name: LOREDB_TLS, value: "true" }
{{- end }}
{{- end }}

{{- define "loredb.adminEnv" -}}
{{ include "loredb.clientEnv" . }}
- name: LOREDB_TOKEN
  valueFrom:
    secretKeyRef: { name: {{ include "loredb.secret" . | quote }}, key: admin-token }
{{- end }}

{{- define "loredb.clientMounts" -}}
{{- if and .Values.tls.existingSecret .Values.tls.privateAuthority -}}
- { name: tls, mountPath: /etc/loredb/tls, readOnly: true }
{{- end }}
{{- end }}

{{- define "loredb.clientVolumes" -}}
{{- if and .Values.tls.existingSecret .Values.tls.privateAuthority -}}
- name: tls
  secret: { secretName: {{ quote .Values.tls.existingSecret }}, items: [{ key: ca.crt, path: ca.crt }] }
{{- end }}
{{- end }}

{{/* Gives the folder or the URL that holds the backups. */}}
{{- define "loredb.backupPlace" -}}
{{- (.Values.backup.s3).url | default "/backups" | trimSuffix "/" -}}
{{- end }}

{{- define "loredb.backupEnv" -}}
{{- with .Values.backup.s3 }}
{{- with .endpoint }}
- { name: AWS_ENDPOINT_URL, value: {{ quote . }} }
{{- end }}
{{- with .region }}
- { name: AWS_REGION, value: {{ quote . }} }
{{- end }}
{{- if .caSecret }}
- { name: AWS_CA_BUNDLE, value: /etc/loredb/s3-ca/ca.crt }
{{- end }}
{{- end }}
{{- end }}

{{- define "loredb.backupEnvFrom" -}}
{{- with (.Values.backup.s3).existingSecret -}}
- secretRef: { name: {{ quote . }} }
{{- end }}
{{- end }}

{{- define "loredb.backupMounts" -}}
{{- if not (.Values.backup.s3).url -}}
- { name: backups, mountPath: /backups }
{{- else if .Values.backup.s3.caSecret -}}
- { name: s3-ca, mountPath: /etc/loredb/s3-ca, readOnly: true }
{{- end }}
{{- end }}

{{- define "loredb.backupVolumes" -}}
{{- if not (.Values.backup.s3).url -}}
- { name: backups, persistentVolumeClaim: { claimName: {{ include "loredb.backupClaim" . | quote }} } }
{{- else if .Values.backup.s3.caSecret -}}
- name: s3-ca
  secret: { secretName: {{ quote .Values.backup.s3.caSecret }}, items: [{ key: ca.crt, path: ca.crt }] }
{{- end }}
{{- end }}
