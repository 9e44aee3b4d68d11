rule_files: [../../../charts/loredb/files/alerts.yaml]
tests:
  - name: a healthy deployment raises nothing
    interval: 1m
    input_series:
      - { series: 'up{job="loredb"}', values: 1x40 }
      - { series: 'up{job="another"}', values: 0x40 }
      - { series: loredb_disk_failed, values: 0x40 }
      - { series: loredb_disk_bytes, values: 1e9x40 }
      - { series: loredb_disk_free_bytes, values: 9e9x40 }
      - { series: 'loredb_requests_total{role="gateway",code="NOT_FOUND"}', values: 0+1000x40 }
      - { series: 'loredb_requests_total{role="gateway",code="INTERNAL"}', values: 0+1x40 }
      - { series: 'loredb_request_duration_seconds_bucket{role="gateway",operation="recall",le="0.01"}', values: 0+9x40 }
      - { series: 'loredb_request_duration_seconds_bucket{role="gateway",operation="recall",le="+Inf"}', values: 0+9x40 }
      - { series: loredb_model_missing, values: 0x40 }
      - { series: loredb_embedding_backlog, values: 90000-1000x40 }
      - { series: loredb_replica_lag_seconds, values: 0x40 }
      - { series: loredb_quota_refusals_total, values: 5x40 }
      - { series: 'loredb_mirror_in_step_timestamp_seconds{pod="working"}', values: 0+60x40 }
      - { series: 'loredb_mirror_in_step_timestamp_seconds{pod="waiting"}', values: 0x40 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 30m, exp_samples: [] }

  - name: each fault raises its alert
    interval: 1m
    input_series:
      - { series: 'up{job="loredb"}', values: 0x40 }
      - { series: loredb_disk_failed, values: 1x40 }
      - { series: loredb_disk_bytes, values: 9e9x40 }
      - { series: loredb_disk_free_bytes, values: 1e9x40 }
      - { series: 'loredb_requests_total{role="gateway",code="OK"}', values: 0+100x40 }
      - { series: 'loredb_requests_total{role="gateway",code="UNAVAILABLE"}', values: 0+10x40 }
      - { series: 'loredb_request_duration_seconds_bucket{role="gateway",operation="recall",le="0.5"}', values: 0+1x40 }
      - { series: 'loredb_request_duration_seconds_bucket{role="gateway",operation="recall",le="1"}', values: 0+9x40 }
      - { series: 'loredb_request_duration_seconds_bucket{role="gateway",operation="recall",le="+Inf"}', values: 0+9x40 }
      - { series: loredb_model_missing, values: 1x40 }
      - { series: loredb_embedding_backlog, values: 2000+10x40 }
      - { series: loredb_replica_lag_seconds, values: 0+60x40 }
      - { series: loredb_quota_refusals_total, values: 0+1x40 }
      - { series: 'loredb_shard_writable{shard="1"}', values: 0x40 }
      - { series: 'loredb_shard_in_sync_replicas{shard="1"}', values: 0x40 }
      - { series: 'loredb_shard_leader{shard="1",pod="a"}', values: 1x40 }
      - { series: 'loredb_shard_leader{shard="1",pod="b"}', values: 0x40 }
      - { series: 'loredb_shard_promotions_total{cause="failover"}', values: 0+1x40 }
      - { series: 'loredb_shard_promotions_total{cause="switchover"}', values: 0+1x40 }
      - { series: loredb_etcd_missing, values: 1x40 }
      - { series: loredb_mirror_in_step_timestamp_seconds, values: 60x40 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="LoreDBDown"}', value: 1 }
          - { labels: '{alertname="LoreDBDiskFailed"}', value: 1 }
          - { labels: '{alertname="LoreDBDiskNearlyFull"}', value: 1 }
          - { labels: '{alertname="LoreDBFailingRequests"}', value: 1 }
          - { labels: '{alertname="LoreDBSlowRecall"}', value: 1 }
          - { labels: '{alertname="LoreDBModelMissing"}', value: 1 }
          - { labels: '{alertname="LoreDBEmbeddingBehind"}', value: 1 }
          - { labels: '{alertname="LoreDBReplicaBehind"}', value: 1 }
          - { labels: '{alertname="LoreDBQuotaReached"}', value: 1 }
          - { labels: '{alertname="LoreDBShardRefusesWrites"}', value: 1 }
          - { labels: '{alertname="LoreDBShardHasNoSpare"}', value: 1 }
          - { labels: '{alertname="LoreDBFailedOver"}', value: 1 }
          - { labels: '{alertname="LoreDBSwitchingOften"}', value: 1 }
          - { labels: '{alertname="LoreDBEtcdMissing"}', value: 1 }
          - { labels: '{alertname="LoreDBMirrorBehind"}', value: 1 }
