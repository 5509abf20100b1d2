# Two replicas behind nginx, with PostgreSQL for their history, and Prometheus and Grafana.
#   export LINETRAIL_TOKEN=$(openssl rand -hex 24) GRAFANA_PASSWORD=... POSTGRES_PASSWORD=...
#   docker compose -f docker/compose.yaml up --build
name: linetrail

x-replica: &replica
  build: { context: .., dockerfile: docker/Dockerfile }
  command: [serve, --config, /etc/linetrail/linetrail.toml]
  environment:
    LINETRAIL_TOKEN: ${LINETRAIL_TOKEN:?set it to a long random string}
    LINETRAIL_STORE: postgresql://linetrail@postgres/linetrail
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it to the password for the database}
  volumes:
    # The folder, because a mount of one file keeps the old one after an editor has saved it.
    - ./:/etc/linetrail:ro
    - models:/home/linetrail
  depends_on:
    postgres: { condition: service_healthy }
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]

services:
  # To add one, also list it in nginx/replicas.conf and prometheus/prometheus.yml.
  replica-1:
    <<: *replica
    ports: [127.0.0.1:8051:8051] # the viewer: any replica shows the whole fleet
  replica-2: *replica

  postgres:
    image: postgres:17-alpine
    environment:
      POSTGRES_USER: linetrail
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to the password for the database}
    volumes: [history:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, linetrail]
      interval: 5s
    restart: unless-stopped

  nginx:
    image: nginx:1.28-alpine
    ports: [127.0.0.1:50051:50051]
    volumes: [./nginx:/etc/nginx:ro]
    depends_on: [replica-1, replica-2]
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: [127.0.0.1:9090:9090]
    volumes: [./prometheus:/etc/prometheus:ro]
    secrets: [token]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    ports: [127.0.0.1:3000:3000]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it to the password for Grafana's admin}
    volumes:
      - ./grafana/datasources.yml:/etc/grafana/provisioning/datasources/linetrail.yml:ro
      - ./grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/linetrail.yml:ro
      - ./grafana:/etc/grafana/dashboards:ro
    restart: unless-stopped

volumes:
  history:
  models:

secrets:
  token: { environment: LINETRAIL_TOKEN }
