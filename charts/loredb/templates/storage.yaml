{{- $name := include "loredb.name" . }}
{{- range $shard := until (int .Values.storage.shards) }}{{ with $ }}
{{- $set := include "loredb.shardName" (list $ $shard) }}
{{- $args := list "--data-dir=/var/lib/loredb" "--node-name=$(POD_NAME)" }}
{{- if .Values.etcd.endpoints }}
{{- $args = concat $args (list (print "--shard=" $shard) (print "--advertise=$(POD_NAME)." $name "-storage:9480")) }}
{{- $args = append $args (print "--founder=" $set "-" (eq $shard 0 | ternary .Values.storage.primary 0)) }}
{{- $args = append $args (print "--min-replicas=" (gt (int .Values.storage.replicas) 1 | ternary 1 0)) }}
{{- else }}
{{- $args = append $args (print "--replicate-from=" (include "loredb.storageAddress" (list $ .Values.storage.primary))) }}
{{- end }}
{{- if .Values.encryption.existingSecret }}
{{- $args = append $args "--encryption-key-file=/etc/loredb/encryption/key" }}
{{- end }}
{{- $selector := dict "matchLabels" (include "loredb.shardSelector" (list $ $shard) | fromYaml) }}
{{- $term := dict "labelSelector" $selector "topologyKey" .Values.storage.antiAffinity.topologyKey }}
{{- $apart := dict "preferredDuringSchedulingIgnoredDuringExecution" (list (dict "weight" 100 "podAffinityTerm" $term)) }}
{{- if .Values.storage.antiAffinity.required }}
{{- $apart = dict "requiredDuringSchedulingIgnoredDuringExecution" (list $term) }}
{{- end }}
{{- $pod := dict "root" $ "role" "storage" "args" $args "ports" (dict "grpc" 9480) "shard" $shard }}
{{- $_ := set $pod "secrets" (dict "encryption" .Values.encryption.existingSecret) }}
{{- if not .Values.storage.affinity }}
{{- $_ = set $pod "affinity" (dict "podAntiAffinity" $apart) }}
{{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "loredb.metadata" (list $ "storage") | fromYaml | merge (dict "name" $set) | toYaml | nindent 2 }}
spec:
  maxUnavailable: 1
  selector: {{ toJson $selector }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "loredb.metadata" (list $ "storage") | fromYaml | merge (dict "name" $set) | toYaml | nindent 2 }}
spec:
  replicas: {{ .Values.storage.replicas }}
  serviceName: {{ $name }}-storage
  podManagementPolicy: Parallel # a replica is not ready until its primary is
  persistentVolumeClaimRetentionPolicy: { whenDeleted: Retain, whenScaled: Retain }
  selector: {{ toJson $selector }}
  template: {{- include "loredb.serverPod" $pod | nindent 4 }}
  {{- /* Kubernetes refuses any change to these, so they get no labels. */}}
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
{{- end }}{{ end }}
---
apiVersion: v1
kind: Service
metadata: {{- include "loredb.metadata" (list $ "storage") | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true # pods are called by name, and a missing name is cached
  selector: {{- include "loredb.selector" (list $ "storage") | nindent 4 }}
  ports: [{ name: grpc, port: 9480 }]
