# For a server that is backed up daily. The chart puts its own age in place of each 26.
# Only the node that gave a backup knows of it, and that node may since have gone.
groups:
  - name: loredb-backups
    rules:
      - alert: LoreDBBackupOld
        expr: >-
          time() - (max by (namespace, job, shard)
          (max_over_time(loredb_backup_last_success_timestamp_seconds[7d])) > 0) > 26 * 3600
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "The last good backup is over 26h old. The backup job's log says why." }
      - alert: LoreDBBackupMissing
        expr: >-
          max by (namespace, job, shard)
          (max_over_time(loredb_backup_last_success_timestamp_seconds[7d])) == 0
        for: 26h
        labels: { severity: warning }
        annotations: { summary: "No backup has been made in 26h. The backup job's log says why." }
