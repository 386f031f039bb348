# A whole installation on one machine, to try out. docs/deploy.md has a tour.
#
#   docker compose -f docker/compose.yaml up --build --wait
#
# The passwords are public, so every published port is on 127.0.0.1.
name: icebridge

x-s3-login: &s3-login
  AWS_ACCESS_KEY_ID: icebridge
  AWS_SECRET_ACCESS_KEY: local-s3-secret

x-settings: &settings
  <<: *s3-login
  AWS_EC2_METADATA_DISABLED: "true"
  ICEBRIDGE_BOOTSTRAP_SERVERS: kafka:9092
  ICEBRIDGE_SCHEMA_REGISTRY_URL: http://registry:8081
  ICEBRIDGE_METADATA_URL: postgres://icebridge:local-database-password@postgres:5432/icebridge
  ICEBRIDGE_STORAGE_URL: s3://lake/icebridge
  ICEBRIDGE_S3_ENDPOINT: http://s3:8333
  ICEBRIDGE_S3_REGION: us-east-1
  ICEBRIDGE_S3_PATH_STYLE: "true"
  ICEBRIDGE_ROLES: gateway,tasks
  ICEBRIDGE_COMPACTOR_INTERVAL_MS: "10000"
  ICEBRIDGE_REST_AUTH_ADMIN_TOKENS: operator:local-admin-token
  ICEBRIDGE_REST_AUTH_READONLY_TOKENS: trino:local-readonly-token,prometheus:local-metrics-token
  # For commands that are run inside the container.
  ICEBRIDGE_TOKEN: local-admin-token

x-patience: &patience
  interval: 5s
  timeout: 15s
  retries: 36

x-worker: &worker
  build: { context: .., dockerfile: docker/Dockerfile }
  read_only: true
  tmpfs: [/tmp]
  # SQL's scratch files.
  volumes: [/var/lib/icebridge]
  cap_drop: [ALL]
  restart: unless-stopped
  # A worker drains for up to 25 seconds.
  stop_grace_period: 30s
  depends_on:
    kafka: { condition: service_healthy }
    postgres: { condition: service_healthy }
    s3: { condition: service_healthy }
  healthcheck:
    <<: *patience
    test:
      [
        CMD,
        node,
        -e,
        "fetch('http://127.0.0.1:8183/health').then((r) => process.exit(r.ok ? 0 : 1))",
      ]

services:
  worker-a:
    <<: *worker
    environment:
      <<: *settings
      ICEBRIDGE_ZONE: a
      ICEBRIDGE_GATEWAY_ADVERTISED_HOST: worker-a
    ports: ["127.0.0.1:8183:8183"]

  worker-b:
    <<: *worker
    environment:
      <<: *settings
      ICEBRIDGE_ZONE: b
      ICEBRIDGE_GATEWAY_ADVERTISED_HOST: worker-b
    ports: ["127.0.0.1:8184:8183"]

  worker-c:
    <<: *worker
    environment:
      <<: *settings
      ICEBRIDGE_ZONE: c
      ICEBRIDGE_GATEWAY_ADVERTISED_HOST: worker-c
    ports: ["127.0.0.1:8185:8183"]

  # It also serves Trino's catalog, which therefore lasts while you stop workers.
  compactor:
    <<: *worker
    environment:
      <<: *settings
      ICEBRIDGE_ROLES: compactor

  kafka:
    image: apache/kafka:4.1.0
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      <<: *patience
      test: [CMD, /opt/kafka/bin/kafka-cluster.sh, cluster-id, --bootstrap-server, "kafka:9092"]

  registry:
    image: confluentinc/cp-schema-registry:8.0.0
    environment:
      SCHEMA_REGISTRY_HOST_NAME: registry
      SCHEMA_REGISTRY_LISTENERS: http://0.0.0.0:8081
      SCHEMA_REGISTRY_KAFKASTORE_BOOTSTRAP_SERVERS: kafka:9092
    depends_on:
      kafka: { condition: service_healthy }
    ports: ["127.0.0.1:8081:8081"]

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: icebridge
      POSTGRES_PASSWORD: local-database-password
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      <<: *patience
      # Over TCP, which stays closed while the image sets up its database.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=icebridge]

  s3:
    image: chrislusf/seaweedfs:4.46
    command: [mini, -dir=/data, -master.telemetry=false]
    environment:
      <<: *s3-login
      S3_BUCKET: lake
    volumes: ["s3:/data"]
    healthcheck:
      <<: *patience
      test: [CMD, wget, -q, -O, /dev/null, "http://s3:8333/healthz"]

  trino:
    image: trinodb/trino:479
    environment:
      <<: *s3-login
      CATALOG_TOKEN: local-readonly-token
    volumes: ["./trino-catalog.properties:/etc/trino/catalog/iceberg.properties:ro"]
    depends_on:
      compactor: { condition: service_healthy }
    ports: ["127.0.0.1:8080:8080"]

  # These two start only with --profile monitoring.
  prometheus:
    image: prom/prometheus:v3.5.0
    profiles: [monitoring]
    volumes: ["./prometheus:/etc/prometheus:ro"]
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    image: grafana/grafana:12.1.0
    profiles: [monitoring]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_SECURITY_ADMIN_PASSWORD: local-grafana-password
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/icebridge.json
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
    depends_on: [prometheus]
    ports: ["127.0.0.1:3000:3000"]

volumes:
  kafka:
  postgres:
  s3:
