image:
  # No image is published: build the Dockerfile, and push it to a registry of yours.
  repository: loredb
  tag: "" # the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: []

auth:
  # A Secret with the keys admin-token and cluster-secret. Without one, Helm makes it at install
  # and keeps it. Argo CD and `helm template` cannot look it up again, so they need this.
  existingSecret: ""

encryption:
  # A Secret with the key `key`, from `loredb gen-key`. Set it before the first install.
  # "Rotating the encryption key" in docs/operations.md says how to change it.
  existingSecret: ""

tls:
  # A kubernetes.io/tls Secret, for the gateway's three ports.
  existingSecret: ""
  # Set if its ca.crt is what clients must trust.
  privateAuthority: false
  # The name in it by which the backup job and `helm test` reach the gateway, if not its Service's.
  hostname: ""
  # A Secret with ca.crt, tls.crt and tls.key, for mutual TLS between the roles. The certificate
  # must name FULLNAME-query and *.FULLNAME-storage.
  clusterSecret: ""

# With endpoints, storage fails over by itself and may have shards. See docs/cluster.md.
etcd:
  # Such as https://etcd-0.etcd:2379, for an etcd of yours.
  endpoints: []
  # Empty is /loredb/NAMESPACE/RELEASE.
  prefix: ""
  # A Secret with ca.crt, and with clientCertificate also tls.crt and tls.key.
  tlsSecret: ""
  clientCertificate: true

# Any volume source with models' folders, such as `persistentVolumeClaim: { claimName: models }`.
# Query pods have it at /models, so name one as `query.settings.embedder: /models/NAME`.
modelVolume: {}

logLevel: info
# How long a stopping pod serves on, while Services and gateways learn that it is going.
drainSeconds: 5

# Each role's `settings` are its flags by name, such as `tenant-max-records: 100000`.
storage:
  # More than one needs etcd. It may be raised, but never lowered: no data moves.
  shards: 1
  # Pods in each shard. Without etcd, those beyond the first are read replicas. With it, use 3: of
  # 2, the loss of either stops writes.
  replicas: 1
  # The pod that takes writes, or with etcd, the one that first leads shard 0. Read "Promoting a
  # replica" in docs/operations.md before changing it.
  primary: 0
  # Whether a shard's pods must be in different places, or only prefer to be. `affinity` overrides it.
  antiAffinity: { required: false, topologyKey: kubernetes.io/hostname }
  # Kubernetes refuses a change to these two; resize the claims themselves.
  size: 10Gi
  storageClass: ""
  # A folder on the backup volume, to start from if the data volume is empty.
  restoreFrom: ""
  settings: {}
  env: []
  resources:
    requests: { cpu: 500m, memory: 1Gi }
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

query:
  replicas: 2
  autoscaling: { enabled: false, minReplicas: 2, maxReplicas: 8, cpuPercent: 70 }
  settings: {}
  env: []
  resources:
    requests: { cpu: 500m, memory: 384Mi }
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

gateway:
  replicas: 2
  autoscaling: { enabled: false, minReplicas: 2, maxReplicas: 8, cpuPercent: 70 }
  settings: {}
  env: []
  resources:
    requests: { cpu: 200m, memory: 256Mi }
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

# The gateway's. Hooks and commands use its NDJSON port, which an Ingress cannot carry.
service:
  type: ClusterIP
  annotations: {}

# For the HTTP API and MCP.
ingress:
  enabled: false
  host: ""
  className: ""
  tlsSecret: ""
  annotations: {}

networkPolicy:
  enabled: true
  # Who may reach the gateway, as a policy's `from`. Empty is anyone.
  gatewayFrom: []
  # Who may reach the metrics port.
  metricsFrom:
    - namespaceSelector: {}

backup:
  enabled: false
  schedule: "17 3 * * *"
  keep: 7
  # Where they go. Without a claim of yours, one is made, and kept on uninstall. It may stay
  # Pending until the first job, which `helm install --wait` would wait for.
  existingClaim: ""
  size: 50Gi
  storageClass: ""

monitoring:
  # These two need the Prometheus Operator.
  serviceMonitor: false
  prometheusRule: false
  # A ConfigMap for Grafana's sidecar.
  dashboard: false
  # For those three, such as the `release` label that your Prometheus selects by.
  labels: {}
