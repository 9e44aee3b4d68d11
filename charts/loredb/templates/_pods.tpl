{{/* A role's pod. Takes (dict "root" $ "role" ROLE "args" LIST "ports" DICT "secrets" DICT),
     and for storage, "shard" and "affinity". */}}
{{- define "loredb.serverPod" -}}
{{- $ := .root }}
{{- $own := get $.Values .role }}
{{- $etcd := and (ne .role "gateway") $.Values.etcd.endpoints }}
{{- $models := and (eq .role "query") $.Values.modelVolume }}
{{- $secrets := merge (dict "cluster-tls" $.Values.tls.clusterSecret "etcd-tls" (and $etcd $.Values.etcd.tlsSecret)) .secrets }}
metadata:
  labels: {{- include "loredb.labels" (list $ .role) | nindent 4 }}
    {{- if eq .role "storage" }}
    loredb/shard: {{ quote .shard }}
    {{- end }}
  annotations: {{ toJson $own.podAnnotations }}
spec:
  {{- include "loredb.podBasics" $ | nindent 2 }}
  # Storage saves its indexes as it stops.
  terminationGracePeriodSeconds: {{ add $.Values.drainSeconds (eq .role "storage" | ternary 120 15) }}
  nodeSelector: {{ toJson $own.nodeSelector }}
  tolerations: {{ toJson $own.tolerations }}
  affinity: {{ $own.affinity | default .affinity | default dict | toJson }}
  topologySpreadConstraints:
    - maxSkew: 1
      topologyKey: kubernetes.io/hostname
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels: {{- include "loredb.selector" (list $ .role) | nindent 10 }}
  {{- if $own.restoreFrom }}
  initContainers:
    - name: restore
      {{- include "loredb.containerBasics" $ | nindent 6 }}
      command: [sh, -c, 'test -d "$0/loredb.db" || exec loredb restore --data-dir "$0" "$@"']
      args:
        - /var/lib/loredb
        - /backups/{{ $own.restoreFrom }}{{ if gt (int $own.shards) 1 }}/shard-{{ .shard }}{{ end }}
        {{- if $secrets.encryption }}
        - --encryption-key-file=/etc/loredb/encryption/key
        {{- end }}
      resources: {{ toJson $own.resources }}
      volumeMounts:
        - { name: data, mountPath: /var/lib/loredb }
        - { name: backups, mountPath: /backups }
        {{- if $secrets.encryption }}
        - { name: encryption, mountPath: /etc/loredb/encryption, readOnly: true }
        {{- end }}
  {{- end }}
  containers:
    - name: {{ .role }}
      {{- include "loredb.containerBasics" $ | nindent 6 }}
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
        {{- if $etcd }}{{ with $.Values.etcd }}
        - --etcd={{ join "," .endpoints }}
        - --etcd-prefix={{ .prefix | default (print "/loredb/" $.Release.Namespace "/" $.Release.Name) }}
        {{- if .tlsSecret }}
        - --etcd-tls-ca=/etc/loredb/etcd-tls/ca.crt
        {{- if .clientCertificate }}
        - --etcd-tls-cert=/etc/loredb/etcd-tls/tls.crt
        - --etcd-tls-key=/etc/loredb/etcd-tls/tls.key
        {{- end }}{{ end }}
        {{- end }}{{ end }}
        - --metrics-port=9490
        - --drain-sec={{ $.Values.drainSeconds }}
        - --log-format=json
        - --log-level={{ $.Values.logLevel }}
        {{- range $name, $value := $own.settings }}
        {{- $flag := print "--" (replace "_" "-" $name) }}
        {{- if not (kindIs "bool" $value) }}
        - {{ print $flag "=" (kindIs "string" $value | ternary $value (toJson $value)) | quote }}
        {{- else if $value }}
        - {{ quote $flag }}
        {{- end }}
        {{- end }}
      env:
        - { name: LOREDB_BIND, value: 0.0.0.0 }
        - { name: POD_NAME, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
        {{- if eq .role "gateway" }}
        - name: LOREDB_AUTH_TOKEN
          {{- include "loredb.adminToken" $ | nindent 10 }}
        {{- end }}
        {{- range $own.env }}
        - {{ toJson . }}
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
      resources: {{ toJson $own.resources }}
      volumeMounts:
        - { name: tmp, mountPath: /tmp }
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
    - { name: tmp, emptyDir: {} }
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
    - { name: backups, persistentVolumeClaim: { claimName: {{ include "loredb.backupClaim" $ | quote }} } }
    {{- end }}
{{- end }}

{{/* A pod that runs one command as the admin. Takes (dict "root" $ "args" LIST "claim" NAME). */}}
{{- define "loredb.clientPodSpec" -}}
{{- $ := .root }}
{{- $private := and $.Values.tls.existingSecret $.Values.tls.privateAuthority }}
{{- include "loredb.podBasics" $ }}
restartPolicy: Never
containers:
  - name: loredb
    {{- include "loredb.containerBasics" $ | nindent 4 }}
    command: [loredb]
    args: {{ toJson .args }}
    env:
      - { name: LOREDB_HOST, value: {{ $.Values.tls.hostname | default (print (include "loredb.name" $) "-gateway") | quote }} }
      - name: LOREDB_TOKEN
        {{- include "loredb.adminToken" $ | nindent 8 }}
      {{- if $private }}
      - { name: LOREDB_TLS_CA, value: /etc/loredb/tls/ca.crt }
      {{- else if $.Values.tls.existingSecret }}
      - { name: LOREDB_TLS, value: "true" }
      {{- end }}
    resources:
      requests: { cpu: 100m, memory: 128Mi }
    volumeMounts:
      - { name: tmp, mountPath: /tmp }
      {{- if .claim }}
      - { name: backups, mountPath: /backups }
      {{- end }}
      {{- if $private }}
      - { name: tls, mountPath: /etc/loredb/tls, readOnly: true }
      {{- end }}
volumes:
  - { name: tmp, emptyDir: {} }
  {{- if .claim }}
  - { name: backups, persistentVolumeClaim: { claimName: {{ quote .claim }} } }
  {{- end }}
  {{- if $private }}
  - name: tls
    secret: { secretName: {{ quote $.Values.tls.existingSecret }}, items: [{ key: ca.crt, path: ca.crt }] }
  {{- end }}
{{- end }}

{{/* A stateless role's Deployment and autoscaler. Takes what loredb.serverPod does. */}}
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
