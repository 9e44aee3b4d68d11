{{- $args := list "--data-dir=/var/lib/loredb" "--node-name=$(POD_NAME)" }}
{{- $args = append $args (print "--replicate-from=" (include "loredb.storageAddress" (list $ .Values.storage.primary))) }}
{{- if .Values.encryption.existingSecret }}
{{- $args = append $args "--encryption-key-file=/etc/loredb/encryption/key" }}
{{- end }}
{{- $secrets := dict "encryption" .Values.encryption.existingSecret }}
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "loredb.metadata" (list $ "storage") | nindent 2 }}
spec:
  replicas: {{ .Values.storage.replicas }}
  serviceName: {{ include "loredb.name" . }}-storage
  podManagementPolicy: Parallel # a replica is not ready until its primary is
  persistentVolumeClaimRetentionPolicy: { whenDeleted: Retain, whenScaled: Retain }
  selector:
    matchLabels: {{- include "loredb.selector" (list $ "storage") | nindent 6 }}
  template: {{- include "loredb.serverPod" (dict "root" $ "role" "storage" "args" $args "ports" (dict "grpc" 9480) "secrets" $secrets) | nindent 4 }}
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: {{ .Values.storage.size }} } }
        {{- with .Values.storage.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
---
apiVersion: v1
kind: Service
metadata: {{- include "loredb.metadata" (list $ "storage") | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true # pods are called by name, and a missing name is cached
  selector: {{- include "loredb.selector" (list $ "storage") | nindent 4 }}
  ports: [{ name: grpc, port: 9480 }]
