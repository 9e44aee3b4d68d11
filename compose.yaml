# export LOREDB_TOKEN=$(openssl rand -hex 32)
# docker compose up --detach                       the server
# docker compose --profile monitoring up --detach  with Prometheus on 9090 and Grafana on 3000
name: loredb

services:
  loredb:
    build:
      context: .
      args: { MODEL: "${LOREDB_MODEL:-}" } # a folder in deploy/models, in place of the default model
    restart: unless-stopped
    environment:
      LOREDB_AUTH_TOKEN: ${LOREDB_TOKEN:?set LOREDB_TOKEN to a secret for the admin}
    ports: ["127.0.0.1:9470-9472:9470-9472"]
    volumes: ["data:/var/lib/loredb"]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]

  prometheus:
    profiles: [monitoring]
    image: prom/prometheus:v2.53.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./deploy/prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ./charts/loredb/files/alerts.yaml:/etc/prometheus/alerts.yaml:ro

  grafana:
    profiles: [monitoring]
    image: grafana/grafana:11.1.0
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./deploy/grafana-datasource.yaml:/etc/grafana/provisioning/datasources/loredb.yaml:ro
      - ./deploy/grafana-dashboards.yaml:/etc/grafana/provisioning/dashboards/loredb.yaml:ro
      - ./charts/loredb/files/dashboard.json:/etc/grafana/dashboards/loredb.json:ro

volumes:
  data:
