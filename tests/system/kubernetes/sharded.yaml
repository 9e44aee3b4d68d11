etcd: { endpoints: ["https://etcd:2379"], tlsSecret: given }
drainSeconds: 1
storage:
  shards: 2
  replicas: 2
  antiAffinity: { required: true }
query: { replicas: 1 }
gateway: { replicas: 1 }
