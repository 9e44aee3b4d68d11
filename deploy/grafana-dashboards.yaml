apiVersion: 1
providers:
  - { name: loredb, options: { path: /etc/grafana/dashboards } }
