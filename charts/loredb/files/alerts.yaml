groups:
  - name: loredb
    rules:
      - alert: LoreDBDown
        expr: up{job=~".*loredb.*"} == 0
        for: 3m
        labels: { severity: critical }
        annotations: { summary: "A LoreDB process cannot be scraped." }
      - alert: LoreDBDiskFailed
        expr: loredb_disk_failed == 1
        labels: { severity: critical }
        annotations: { summary: "Writes are off. Mend or grow the disk, then restart." }
      - alert: LoreDBDiskNearlyFull
        expr: loredb_disk_free_bytes < loredb_disk_bytes / 2 or loredb_disk_free_bytes < 5e8
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "There is too little room to compact. Grow the volume." }
      - alert: LoreDBFailingRequests
        expr: >-
          sum by (job) (rate(loredb_requests_total{role="gateway", code=~"INTERNAL|UNAVAILABLE"}[5m]))
          / sum by (job) (rate(loredb_requests_total{role="gateway"}[5m])) > 0.02
        for: 5m
        labels: { severity: critical }
        annotations: { summary: "Over 2% of requests fail. The logs have the cause." }
      - alert: LoreDBSlowRecall
        expr: >-
          histogram_quantile(0.99, sum by (job, le)
          (rate(loredb_request_duration_seconds_bucket{role="gateway", operation="recall"}[5m]))) > 0.5
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "Recall is too slow for hooks. See which stage takes the time." }
      - alert: LoreDBModelMissing
        expr: loredb_model_missing == 1
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "Recall works by words alone. The query node's log says why." }
      - alert: LoreDBEmbeddingBehind
        expr: loredb_embedding_backlog > 1000 and deriv(loredb_embedding_backlog[10m]) >= 0
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "The backlog is not shrinking. Add query nodes." }
      - alert: LoreDBReplicaBehind
        expr: loredb_replica_lag_seconds > 30
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "A replica is not following its primary. Its log says why." }
      - alert: LoreDBShardRefusesWrites
        expr: max by (namespace, job, shard) (loredb_shard_writable) == 0 or max by (namespace, job) (loredb_shards_without_leader) > 0
        for: 1m
        labels: { severity: critical }
        annotations: { summary: "A shard takes no writes. `loredb cluster status` says why." }
      - alert: LoreDBShardHasNoSpare
        expr: >-
          max by (namespace, job, shard) (loredb_shard_in_sync_replicas) + 1
          < count by (namespace, job, shard) (max_over_time(loredb_shard_leader[30m]))
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "A node of a shard is not in sync, so one more fault may stop writes." }
      - alert: LoreDBFailedOver
        expr: increase(loredb_shard_promotions_total{cause="failover"}[15m]) > 0
        labels: { severity: warning }
        annotations: { summary: "A shard lost its leader, and chose another. See why it went." }
      - alert: LoreDBSwitchingOften
        expr: sum by (namespace, job, shard) (increase(loredb_shard_promotions_total{cause="switchover"}[15m])) > 5
        labels: { severity: warning }
        annotations: { summary: "A shard's leaders keep handing over. Its nodes may not reach each other." }
      - alert: LoreDBEtcdMissing
        expr: loredb_etcd_missing == 1
        for: 1m
        labels: { severity: critical }
        annotations: { summary: "etcd does not answer, and shards stop without it." }
      - alert: LoreDBMirrorBehind
        expr: time() - max by (namespace, job) (loredb_mirror_in_step_timestamp_seconds) > 300
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "PostgreSQL is not being kept in step. The mirror's log says why." }
      - alert: LoreDBQuotaReached
        expr: increase(loredb_quota_refusals_total[15m]) > 0
        labels: { severity: info }
        annotations: { summary: "Writes are being refused by a quota." }
