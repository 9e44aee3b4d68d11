global:
  scrape_interval: 15s
rule_files: [alerts.yaml, backup-alerts.yaml]
scrape_configs:
  - job_name: loredb
    static_configs:
      - targets: ["loredb:9472"]
