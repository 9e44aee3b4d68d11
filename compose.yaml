# export LOREDB_TOKEN=$(openssl rand -hex 32)
# docker compose up --detach                       the server
# docker compose --profile backup up --detach      with a daily backup
# docker compose --profile mirror up --detach      with a PostgreSQL on 5432 that is kept in step
# docker compose --profile monitoring up --detach  with Prometheus on 9090 and Grafana on 3000
#
# docs/operations.md explains these. A variable that has no value here is passed on, if it is set.
name: loredb

x-loredb: &loredb
  build:
    context: .
    args: { MODEL: "${LOREDB_MODEL:-}" } # a folder in deploy/models, in place of the default model
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]

services:
  loredb:
    <<: *loredb
    environment:
      LOREDB_AUTH_TOKEN: ${LOREDB_TOKEN:?set LOREDB_TOKEN to a secret for the admin}
      LOREDB_SLOW_REQUEST_MS:
      OTEL_EXPORTER_OTLP_ENDPOINT:
      OTEL_EXPORTER_OTLP_HEADERS:
      OTEL_EXPORTER_OTLP_PROTOCOL:
      OTEL_EXPORTER_OTLP_TRACES_ENDPOINT:
      OTEL_RESOURCE_ATTRIBUTES:
      OTEL_SDK_DISABLED:
      OTEL_SERVICE_NAME:
      OTEL_TRACES_EXPORTER:
      OTEL_TRACES_SAMPLER:
      OTEL_TRACES_SAMPLER_ARG:
    ports: ["127.0.0.1:9470-9472:9470-9472"]
    volumes: ["data:/var/lib/loredb"]
    stop_grace_period: 2m # it saves its indexes as it stops

  backup:
    <<: *loredb
    profiles: [backup]
    depends_on: { loredb: { condition: service_healthy } }
    init: true # as process 1, the shell would ignore SIGTERM
    entrypoint: [sh, -c]
    command:
      - |
        while true; do
          if loredb backup "$$BACKUP_TO" --keep "$$BACKUP_KEEP"; then
            sleep "$${BACKUP_HOURS}h" || exit
          else
            sleep 5m
          fi
        done
    environment:
      LOREDB_HOST: loredb
      LOREDB_TOKEN:
      BACKUP_TO: ${BACKUP_TO:-/backups} # or s3://BUCKET/PREFIX
      BACKUP_KEEP: ${BACKUP_KEEP:-7}
      BACKUP_HOURS: ${BACKUP_HOURS:-24}
      AWS_ACCESS_KEY_ID:
      AWS_SECRET_ACCESS_KEY:
      AWS_SESSION_TOKEN:
      AWS_REGION:
      AWS_ENDPOINT_URL:
    volumes: ["backups:/backups"]
    healthcheck: { disable: true } # the image's is for a server

  mirror:
    <<: *loredb
    profiles: [mirror]
    depends_on:
      loredb: { condition: service_healthy }
      postgres: { condition: service_healthy }
    command: [mirror]
    environment:
      LOREDB_MIRROR_URL: postgresql://loredb@postgres/loredb
      LOREDB_HOST: loredb
      LOREDB_TOKEN: ${MIRROR_TOKEN:-$LOREDB_TOKEN}
      PGPASSWORD: ${POSTGRES_PASSWORD:-}
    healthcheck: { disable: true }

  postgres:
    profiles: [mirror]
    image: pgvector/pgvector:pg17
    restart: unless-stopped
    environment:
      POSTGRES_USER: loredb
      POSTGRES_PASSWORD: # PostgreSQL does not start without one
    ports: ["127.0.0.1:5432:5432"]
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck: { test: [CMD, pg_isready, --host=127.0.0.1, --username=loredb], interval: 5s }

  prometheus:
    profiles: [monitoring]
    image: prom/prometheus:v2.53.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./deploy/prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ./charts/loredb/files/alerts.yaml:/etc/prometheus/alerts.yaml:ro
      - ./charts/loredb/files/backup-alerts.yaml:/etc/prometheus/backup-alerts.yaml:ro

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
  backups:
  postgres:
