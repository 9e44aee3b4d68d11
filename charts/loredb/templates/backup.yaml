{{- with .Values.backup }}{{ if .enabled }}
apiVersion: batch/v1
kind: CronJob
metadata: {{- include "loredb.metadata" (list $ "backup") | nindent 2 }}
spec:
  schedule: {{ quote .schedule }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 2
      template:
        metadata:
          labels: {{- include "loredb.labels" (list $ "client") | nindent 12 }}
        spec: {{- include "loredb.clientPodSpec" (dict "root" $ "args" (list "backup" "/backups" (print "--keep=" .keep)) "claim" (include "loredb.backupClaim" $)) | nindent 10 }}
{{- if not .existingClaim }}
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
