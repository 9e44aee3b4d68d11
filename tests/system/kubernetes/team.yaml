# What a platform team's own conventions ask of any chart.
global: { imageRegistry: mirror.example.com/approved, imagePullSecrets: [mirror] }
fullnameOverride: memory
nameOverride: recall
commonLabels: { cost-centre: "42", app.kubernetes.io/component: ignored }
image:
  repository: images.example.com:5000/tools/loredb
  tag: "7"
  digest: sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
  pullSecrets: [registry, { name: other }, { name: mirror }]
serviceAccount: { create: true, annotations: { example.com/role: backups } }
userFromPlatform: true
allPods:
  podLabels: { team: platform, tier: usual, app.kubernetes.io/name: ignored }
  podAnnotations: { example.com/inject: "false" }
  podSecurityContext: { fsGroup: 1000680000 }
  containerSecurityContext: { runAsGroup: 2000 }
  priorityClassName: usual
  nodeSelector: { pool: apps }
  tolerations: [{ key: apps, operator: Exists }]
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms: [{ matchExpressions: [{ key: spot, operator: DoesNotExist }] }]
  topologySpreadConstraints:
    - { maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway }
  env: [{ name: TZ, value: UTC }]
  envFrom: [{ configMapRef: { name: shared } }]
  extraVolumes: [{ name: trust, configMap: { name: trust } }]
  extraVolumeMounts: [{ name: trust, mountPath: /etc/trust }]
  initContainers:
    - name: prepare
      image: tools
      securityContext: &restricted { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
storage:
  priorityClassName: high
  podLabels: { tier: data }
  containerSecurityContext: { readOnlyRootFilesystem: false }
  env: [{ name: TZ, value: Europe/Oslo }]
  envFrom: [{ secretRef: { name: own } }]
  extraContainers: [{ name: shipper, image: tools, securityContext: *restricted }]
  restoreFrom: backup-20260304T031700Z
query: { replicas: 1 }
gateway: { replicas: 1 }
slowRequestMs: 250
tracing:
  variables: { OTEL_EXPORTER_OTLP_ENDPOINT: "http://collector:4318", OTEL_TRACES_SAMPLER_ARG: 0.25 }
  existingSecret: collector
service: { type: LoadBalancer, loadBalancerSourceRanges: [10.0.0.0/8] }
ingress:
  enabled: true
  host: memory.example.com
  grpc: { enabled: true, host: grpc.example.com }
networkPolicy:
  gatewayFrom: [{ ipBlock: { cidr: 10.0.0.0/8 } }]
  egress:
    enabled: true
    objectStore: [{ ports: [{ port: 443 }] }]
    postgres: [{ ports: [{ port: 5432 }] }]
    collector: [{ ports: [{ port: 4318 }] }]
    extra: [{ ports: [{ port: 8200 }] }]
backup:
  enabled: true
  maxAgeHours: 2
  resources: { limits: { memory: 1Gi } }
  s3: { url: s3://backups/memory/, region: north, existingSecret: store, caSecret: store-ca }
mirror: { enabled: true, existingSecret: mirror }
monitoring: { serviceMonitor: true, prometheusRule: true, dashboard: true }
