# docs/deployment.md explains this file.
name: partwise

x-partwise: &partwise
  build:
    context: .
    dockerfile: deploy/Dockerfile
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  # A name with no value is passed on from your shell, or from .env.
  environment:
    PARTWISE_OPERATOR_TOKEN: ${PARTWISE_OPERATOR_TOKEN:?choose a long random token}
    PARTWISE_REDIS_URL: ${PARTWISE_REDIS_URL:-redis://redis:6379/0}
    PARTWISE_BLOB_URL: ${PARTWISE_BLOB_URL:-/data/blobs}
    PARTWISE_PROXIES: ${PARTWISE_PROXIES:-1}
    PARTWISE_BROKER_URL:
    PARTWISE_CACHE_DIR:
    PARTWISE_METRICS_TOKEN:
    PARTWISE_TEXT_FEATURES:
    PARTWISE_EMBEDDING_MODEL:
    PARTWISE_IMAGE_MODEL:
    PARTWISE_LEASE_SECONDS:
    PARTWISE_MAX_UPLOAD_MB:
    PARTWISE_MAX_UNPACKED_MB:
    PARTWISE_JOINS_PER_MINUTE:
    PARTWISE_LOG_LEVEL:
    AWS_ENDPOINT_URL:
    AWS_DEFAULT_REGION:
    AWS_ACCESS_KEY_ID:
    AWS_SECRET_ACCESS_KEY:
  volumes:
    - data:/data
  depends_on:
    redis:
      condition: service_healthy

services:
  redis:
    image: redis:7.2
    command: [redis-server, /etc/redis/redis.conf]
    restart: unless-stopped
    stop_grace_period: 60s
    # It has no password, so it must have no published port.
    volumes:
      - ./deploy/redis.conf:/etc/redis/redis.conf:ro
      - redis:/data
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 2s
      retries: 150

  web:
    <<: *partwise
    command: [web, --host, 0.0.0.0, --port, "8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s

  aggregate:
    <<: *partwise
    command: [celery, --queue=aggregate, --queue=plan]

  train:
    <<: *partwise
    command: [celery, --queue=train, --queue=import]

  beat:
    <<: *partwise
    command: [beat]

  proxy:
    image: caddy:2
    restart: unless-stopped
    environment:
      PARTWISE_DOMAIN: ${PARTWISE_DOMAIN:-localhost}
    ports:
      - "80:80"
      - "443:443"
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    depends_on: [web]

  prometheus:
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    secrets: [metrics_token]
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ./deploy/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./deploy/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus

  grafana:
    profiles: [monitoring]
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    environment:
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - ./deploy/grafana/datasources:/etc/grafana/provisioning/datasources:ro
      - ./deploy/grafana/dashboards:/etc/grafana/provisioning/dashboards:ro
      - grafana:/var/lib/grafana

secrets:
  metrics_token:
    environment: PARTWISE_METRICS_TOKEN

volumes:
  data:
  redis:
  certificates:
  prometheus:
  grafana:
