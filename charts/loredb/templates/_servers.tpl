{{/* The pods of the three roles. These take
     (dict "root" $ "role" ROLE "args" LIST "ports" DICT "secrets" DICT),
     and for storage also "shard" and "affinity". */}}

{{- define "loredb.serverPod" -}}
{{- include "loredb.pod" (dict "root" .root "section" .role "pod" (include "loredb.plainServerPod" .)) }}
{{- end }}

{{- define "loredb.plainServerPod" -}}
{{- $ := .root }}
{{- $own := get $.Values .role }}
{{- $etcd := and (ne .role "gateway") $.Values.etcd.endpoints }}
{{- $models := and (eq .role "query") $.Values.modelVolume }}
{{- $secrets := merge (dict "cluster-tls" $.Values.tls.clusterSecret "etcd-tls" (and $etcd $.Values.etcd.tlsSecret)) .secrets }}
metadata:
  labels: {{- include "loredb.selector" (list $ .role) | nindent 4 }}
    {{- if eq .role "storage" }}
    loredb/shard: {{ quote .shard }}
    {{- end }}
spec:
  # Storage saves its indexes as it stops.
  terminationGracePeriodSeconds: {{ add $.Values.drainSeconds (eq .role "storage" | ternary 120 15) }}
  affinity: {{ .affinity | default dict | toJson }}
  topologySpreadConstraints:
    - maxSkew: 1
      topologyKey: kubernetes.io/hostname
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels: {{- include "loredb.selector" (list $ .role) | nindent 10 }}
  {{- if $own.restoreFrom }}
  initContainers:
    - name: restore
      command: [sh, -c, 'test -d "$0/loredb.db" || exec loredb restore --data-dir "$0" "$@"']
      args:
        - /var/lib/loredb
        {{- $shard := gt (int $own.shards) 1 | ternary (print "/shard-" .shard) "" }}
        - {{ print (include "loredb.backupPlace" $) "/" $own.restoreFrom $shard | quote }}
        {{- if $secrets.encryption }}
        - --encryption-key-file=/etc/loredb/encryption/key
        {{- end }}
      env: {{- include "loredb.backupEnv" $ | nindent 8 }}
      envFrom: {{- include "loredb.backupEnvFrom" $ | nindent 8 }}
      volumeMounts:
        - { name: data, mountPath: /var/lib/loredb }
        {{- include "loredb.backupMounts" $ | nindent 8 }}
        {{- if $secrets.encryption }}
        - { name: encryption, mountPath: /etc/loredb/encryption, readOnly: true }
        {{- end }}
  {{- end }}
  containers:
    - name: {{ .role }}
      command: [loredb, {{ .role }}]
      args:
        {{- range .args }}
        - {{ quote . }}
        {{- end }}
        - --cluster-secret-file=/etc/loredb/cluster/cluster-secret
        {{- if $.Values.tls.clusterSecret }}
        - --cluster-tls-ca=/etc/loredb/cluster-tls/ca.crt
        - --cluster-tls-cert=/etc/loredb/cluster-tls/tls.crt
        - --cluster-tls-key=/etc/loredb/cluster-tls/tls.key
        {{- end }}
        {{- if $etcd }}
        {{- include "loredb.etcdFlags" $ | nindent 8 }}
        {{- end }}
        - --metrics-port=9490
        - --drain-sec={{ $.Values.drainSeconds }}
        - --log-format=json
        - --log-level={{ $.Values.logLevel }}
        {{- include "loredb.flags" $own.settings | nindent 8 }}
      env:
        - { name: LOREDB_BIND, value: 0.0.0.0 }
        - { name: POD_NAME, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
        {{- if eq .role "gateway" }}
        - name: LOREDB_AUTH_TOKEN
          valueFrom:
            secretKeyRef: { name: {{ include "loredb.secret" $ | quote }}, key: admin-token }
        {{- end }}
        {{- if not (kindIs "invalid" $.Values.slowRequestMs) }}
        - { name: LOREDB_SLOW_REQUEST_MS, value: {{ int $.Values.slowRequestMs | quote }} }
        {{- end }}
        {{- range $name, $value := ($.Values.tracing).variables }}
        - { name: {{ $name }}, value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }} }
        {{- end }}
      {{- with ($.Values.tracing).existingSecret }}
      envFrom: [{ secretRef: { name: {{ quote . }} } }]
      {{- end }}
      ports:
        {{- range $name, $port := .ports }}
        - { name: {{ $name }}, containerPort: {{ $port }} }
        {{- end }}
        - { name: metrics, containerPort: 9490 }
      # An upgrade of the disk format keeps it from answering, so it has half an hour.
      startupProbe: { httpGet: { path: /healthz, port: metrics }, periodSeconds: 2, failureThreshold: 900 }
      livenessProbe: { httpGet: { path: /healthz, port: metrics }, timeoutSeconds: 5, failureThreshold: 6 }
      readinessProbe: { httpGet: { path: /readyz, port: metrics }, timeoutSeconds: 2, periodSeconds: 2 }
      volumeMounts:
        - { name: cluster, mountPath: /etc/loredb/cluster, readOnly: true }
        {{- if eq .role "storage" }}
        - { name: data, mountPath: /var/lib/loredb }
        {{- end }}
        {{- if $models }}
        - { name: models, mountPath: /models, readOnly: true }
        {{- end }}
        {{- range $name, $secret := $secrets }}{{ if $secret }}
        - { name: {{ $name }}, mountPath: /etc/loredb/{{ $name }}, readOnly: true }
        {{- end }}{{ end }}
  volumes:
    - name: cluster
      secret:
        secretName: {{ include "loredb.secret" $ | quote }}
        items: [{ key: cluster-secret, path: cluster-secret }]
    {{- range $name, $secret := $secrets }}{{ if $secret }}
    - { name: {{ $name }}, secret: { secretName: {{ quote $secret }} } }
    {{- end }}{{ end }}
    {{- with $models }}
    - {{ merge (dict "name" "models") . | toJson }}
    {{- end }}
    {{- if $own.restoreFrom }}
    {{- include "loredb.backupVolumes" $ | nindent 4 }}
    {{- end }}
{{- end }}

{{/* Takes $. */}}
{{- define "loredb.etcdFlags" -}}
{{- with .Values.etcd -}}
- --etcd={{ join "," .endpoints }}
- --etcd-prefix={{ include "loredb.etcdPrefix" $ }}
{{- if .tlsSecret }}
- --etcd-tls-ca=/etc/loredb/etcd-tls/ca.crt
{{- if .clientCertificate }}
- --etcd-tls-cert=/etc/loredb/etcd-tls/tls.crt
- --etcd-tls-key=/etc/loredb/etcd-tls/tls.key
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{/* A stateless role's Deployment and autoscaler. */}}
{{- define "loredb.deployment" -}}
{{- $own := get .root.Values .role }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "loredb.metadata" (list .root .role) | nindent 2 }}
spec:
  {{- if not $own.autoscaling.enabled }}
  replicas: {{ $own.replicas }}
  {{- end }}
  minReadySeconds: 5 # for gateways to find the new pod before an old one goes
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: {{- include "loredb.selector" (list .root .role) | nindent 6 }}
  template: {{- include "loredb.serverPod" . | nindent 4 }}
{{- if $own.autoscaling.enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "loredb.metadata" (list .root .role) | nindent 2 }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: {{ include "loredb.name" .root }}-{{ .role }} }
  minReplicas: {{ $own.autoscaling.minReplicas }}
  maxReplicas: {{ $own.autoscaling.maxReplicas }}
  metrics:
    - type: Resource
      resource: { name: cpu, target: { type: Utilization, averageUtilization: {{ $own.autoscaling.cpuPercent }} } }
{{- end }}
{{- end }}
