{{- define "loredb.plainBackupPod" -}}
metadata:
  labels: {{- include "loredb.selector" (list . "client") | nindent 4 }}
spec:
  restartPolicy: Never
  containers:
    - name: loredb
      command: [loredb]
      args: [backup, {{ include "loredb.backupPlace" . | quote }}, --keep={{ int .Values.backup.keep }}]
      env:
        {{- include "loredb.adminEnv" . | nindent 8 }}
        {{- include "loredb.backupEnv" . | nindent 8 }}
      envFrom: {{- include "loredb.backupEnvFrom" . | nindent 8 }}
      resources:
        requests: { cpu: 100m, memory: 128Mi }
      volumeMounts:
        {{- include "loredb.clientMounts" . | nindent 8 }}
        {{- include "loredb.backupMounts" . | nindent 8 }}
  volumes:
    {{- include "loredb.clientVolumes" . | nindent 4 }}
    {{- include "loredb.backupVolumes" . | nindent 4 }}
{{- end }}

{{- with .Values.backup }}{{ if .enabled }}
apiVersion: batch/v1
kind: CronJob
metadata: {{- include "loredb.metadata" (list $ "backup") | nindent 2 }}
spec:
  schedule: {{ quote .schedule }}
  concurrencyPolicy: Forbid
  jobTemplate:
    metadata:
      labels: {{- include "loredb.labels" (list $ "backup") | nindent 8 }}
    spec:
      backoffLimit: 2
      # A job that hangs would otherwise keep every later one from starting.
      activeDeadlineSeconds: {{ mul (include "loredb.backupMaxAgeHours" $) 3600 }}
      template: {{- include "loredb.pod" (dict "root" $ "section" "backup" "pod" (include "loredb.plainBackupPod" $)) | nindent 8 }}
{{- if not (or .existingClaim (.s3).url) }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "loredb.metadata" (list $ "backups") | nindent 2 }}
  annotations: { helm.sh/resource-policy: keep }
spec:
  accessModes: [ReadWriteOnce]
  resources: { requests: { storage: {{ .size }} } }
  {{- with .storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}{{ end }}
