# docs/kubernetes.md shows these in use.

# Shared with a parent chart and its other subcharts.
global:
  # Goes before image.repository, in place of any registry that is named there.
  imageRegistry: ""
  # Added to image.pullSecrets.
  imagePullSecrets: []

# Objects are named RELEASE-loredb-COMPONENT. The first replaces "loredb", there and in the label
# app.kubernetes.io/name, and the second replaces "RELEASE-loredb". Set them before the first
# install: under another name, storage starts on new, empty volumes.
nameOverride: ""
fullnameOverride: ""
# For every object and pod.
commonLabels: {}

image:
  # No image is published: build the Dockerfile, and push it to a registry of yours.
  repository: loredb
  tag: "" # the chart's appVersion
  digest: "" # such as sha256:…, which then decides
  pullPolicy: IfNotPresent
  # Names of Secrets, each as NAME or as { name: NAME }.
  pullSecrets: []

# LoreDB never calls Kubernetes. An account is for a cloud's workload identity, or for a policy.
serviceAccount:
  create: false
  # Empty is the chart's full name with `create`, and otherwise the namespace's default account.
  name: ""
  annotations: {}
  # Whether pods get the account's API token, which a sidecar may need.
  automountToken: false

# Leaves out the pods' user, group and fsGroup, for a platform that assigns them, as OpenShift does.
userFromPlatform: false

# For every pod. The sections storage, query, gateway, backup and mirror take the same keys, and add
# to these: a list is appended, a map is merged key by key, and a name replaces.
allPods:
  podLabels: {}
  podAnnotations: {}
  # Set over the chart's own: user, group and fsGroup 10001, runAsNonRoot, and the runtime's seccomp.
  podSecurityContext: {}
  # Set over the chart's own: a read-only root, no capabilities and no privilege escalation.
  containerSecurityContext: {}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}
  # In place of the chart's own, by which a role's pods prefer different nodes. One that has no
  # labelSelector gets that of the pod's own role or shard.
  topologySpreadConstraints: []
  # These three are for LoreDB's own containers.
  env: []
  envFrom: []
  extraVolumeMounts: []
  extraVolumes: []
  # Containers of yours, which are used as they are written.
  initContainers: []
  extraContainers: []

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
  # The name in it by which the chart's own clients and Traefik know the gateway, if not its Service's.
  hostname: ""
  # A Secret with ca.crt, tls.crt and tls.key, for mutual TLS between the roles. The certificate
  # must name FULLNAME-query and *.FULLNAME-storage.
  clusterSecret: ""

# With endpoints, storage fails over by itself and may have shards. See docs/cluster.md.
etcd:
  # Such as https://etcd-0.etcd:2379, for an etcd of yours.
  endpoints: []
  # Empty is /loredb/NAMESPACE/RELEASE, and then /NAME if there is a nameOverride.
  prefix: ""
  # A Secret with ca.crt, and with clientCertificate also tls.crt and tls.key.
  tlsSecret: ""
  clientCertificate: true

# Any volume source with models' folders, such as `persistentVolumeClaim: { claimName: models }`.
# Query pods have it at /models, so name one as `query.settings.embedder: /models/NAME`.
modelVolume: {}

logLevel: info
# A request that takes longer than this is logged, and with 0 none is. Null leaves the server's 500.
slowRequestMs: null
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
  # replica" in docs/kubernetes.md before changing it.
  primary: 0
  # Whether a shard's pods must be in different places, or only prefer to be. `affinity` overrides it.
  antiAffinity: { required: false, topologyKey: kubernetes.io/hostname }
  # Kubernetes refuses a change to these two; resize the claims themselves.
  size: 10Gi
  storageClass: ""
  # The name of a backup, such as backup-20260304T031700Z, to start from if the data volume is empty.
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
  loadBalancerSourceRanges: []

# For the web page, the HTTP API and MCP. With tls.existingSecret, ingress-nginx and Traefik are told
# to use TLS towards the gateway.
ingress:
  enabled: false
  host: ""
  className: ""
  tlsSecret: ""
  annotations: {}
  # For gRPC, on a host of its own. It shares className, and nothing else.
  grpc:
    enabled: false
    host: ""
    tlsSecret: ""
    annotations: {}
    # For the Service behind it, where some controllers look for the protocol.
    serviceAnnotations: {}

networkPolicy:
  enabled: true
  # Who may reach the gateway, as a policy's `from`. Empty is anyone.
  gatewayFrom: []
  # Who may reach the metrics port.
  metricsFrom:
    - namespaceSelector: {}
  egress:
    # Lets a pod reach only DNS, the role behind it, and what these lists of egress rules allow.
    enabled: false
    etcd: [] # for storage and query pods
    objectStore: [] # for the backup job, and for storage while it has restoreFrom
    postgres: [] # for the mirror
    collector: [] # for the three roles' traces
    extra: [] # for every pod

backup:
  enabled: false
  schedule: "17 3 * * *"
  keep: 7
  # With monitoring.prometheusRule, an alert fires when the last good backup is older than this. Make
  # it a little more than the schedule's period. A job that runs for this long is ended.
  maxAgeHours: 26
  s3:
    # Such as s3://BUCKET/PREFIX. With it, backups go there, and need no volume.
    url: ""
    # For a store other than Amazon's, such as https://objects.example.com.
    endpoint: ""
    region: ""
    # A Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. Workload identity needs none.
    existingSecret: ""
    # A Secret with ca.crt, if the store's certificate is from a private authority.
    caSecret: ""
  # Where they go otherwise. Without a claim of yours, one is made, and kept on uninstall. It may
  # stay Pending until the first job, which `helm install --wait` would wait for.
  existingClaim: ""
  size: 50Gi
  storageClass: ""

# Keeps a PostgreSQL database of yours in step with the memories. See docs/sql.md.
mirror:
  enabled: false
  # A Secret with `url`, such as postgresql://USER:PASSWORD@HOST/DATABASE, and `token`, a LoreDB
  # token. The database gets what that token may read.
  existingSecret: ""
  # The flags of `loredb mirror` by name, such as `schema: memory`.
  settings: {}

# OpenTelemetry's standard variables, for the three roles. See docs/observability.md.
tracing:
  # Such as `OTEL_EXPORTER_OTLP_ENDPOINT: http://collector:4318`.
  variables: {}
  # A Secret with more of them, such as OTEL_EXPORTER_OTLP_HEADERS.
  existingSecret: ""

monitoring:
  # These two need the Prometheus Operator.
  serviceMonitor: false
  prometheusRule: false
  # A ConfigMap for Grafana's sidecar.
  dashboard: false
  # For those three, such as the `release` label that your Prometheus selects by.
  labels: {}
