# Two replicas behind nginx, with Prometheus and Grafana.
#   export LINETRAIL_TOKEN=$(openssl rand -hex 24) GRAFANA_PASSWORD=...
#   docker compose -f docker/compose.yaml up --build
name: linetrail

x-replica: &replica
  build: { context: .., dockerfile: docker/Dockerfile }
  command: [serve, --config, /etc/linetrail/linetrail.toml]
  environment:
    LINETRAIL_TOKEN: ${LINETRAIL_TOKEN:?set it to a long random string}
  volumes: [./linetrail.toml:/etc/linetrail/linetrail.toml:ro]
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]

services:
  # Named one by one, because a camera is hashed to a replica's name. To add one, also list it
  # in nginx/replicas.conf and prometheus/prometheus.yml.
  replica-1: *replica
  replica-2: *replica

  nginx:
    image: nginx:1.28-alpine
    ports: [127.0.0.1:50051:50051]
    volumes:
      - ./nginx/nginx.conf:/etc/nginx/nginx.conf:ro
      - ./nginx/replicas.conf:/etc/nginx/replicas.conf:ro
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
      - ./grafana/dashboard.json:/etc/grafana/dashboards/linetrail.json:ro
    restart: unless-stopped

secrets:
  token: { environment: LINETRAIL_TOKEN }
