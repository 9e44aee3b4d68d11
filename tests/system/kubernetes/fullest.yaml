image: { pullSecrets: [{ name: registry }] }
auth: { existingSecret: given }
encryption: { existingSecret: given }
tls: { existingSecret: given, privateAuthority: true, clusterSecret: given }
modelVolume: { persistentVolumeClaim: { claimName: models } }
drainSeconds: 1
storage:
  replicas: 2
  storageClass: fast
  settings: { tenant-max-records: 1000000, no-usage-feedback: false }
  tolerations: [{ key: dedicated, operator: Exists }]
query:
  replicas: 1
  autoscaling: { enabled: true }
  settings: { embedder: /models/own }
  env: [{ name: LOREDB_QUERY_SCAN_CAP, value: "5000" }]
gateway:
  replicas: 1
  settings: { admin-only-bulk-delete: true, tenant-rate-qps: 99.5 }
  podAnnotations: { team: platform }
service: { type: LoadBalancer }
ingress: { enabled: true, host: memory.example.com, className: nginx, tlsSecret: given }
networkPolicy:
  gatewayFrom: [{ ipBlock: { cidr: 10.0.0.0/8 } }]
backup: { enabled: true, storageClass: cheap }
monitoring: { serviceMonitor: true, prometheusRule: true, dashboard: true, labels: { release: ops } }
