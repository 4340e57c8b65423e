# docker compose -f docker/compose.yaml up --build, then open http://127.0.0.1:3000
# For trying things: one broker with no TLS, and nothing is kept after `down`.

x-streamnb: &streamnb
  build:
    context: ..
    dockerfile: docker/Dockerfile
  init: true
  read_only: true
  cap_drop: [ALL]

x-replay: &replay
  <<: *streamnb
  volumes: [./replay.py:/replay.py:ro]

x-after-topics: &after-topics
  topics:
    condition: service_completed_successfully

services:
  kafka:
    image: apache/kafka:4.4.0
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://kafka:9092,CONTROLLER://kafka:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_TRANSACTION_STATE_LOG_NUM_PARTITIONS: "1"

  # Waits for the broker, and creates the topics by sending no events.
  topics:
    <<: *replay
    entrypoint: [sh, -c, "until python /replay.py kafka:9092 0; do sleep 1; done"]
    depends_on: [kafka]

  replay:
    <<: *replay
    entrypoint: [python, /replay.py, "kafka:9092", "720000"] # an hour
    depends_on: *after-topics

  worker:
    <<: *streamnb
    command: [consume]
    environment:
      STREAMNB_BROKERS: kafka:9092
      STREAMNB_CLIENT: confluent
      STREAMNB_TOPIC: patches
      STREAMNB_LABELS_TOPIC: patch-labels
      STREAMNB_TARGET: surface
      STREAMNB_GROUP: scoring
      STREAMNB_METRICS: 0.0.0.0:9464
      STREAMNB_LOG_FORMAT: json
    deploy:
      replicas: 2
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9464/ready')"]
      interval: 10s
      start_period: 60s
    restart: on-failure
    stop_grace_period: 40s
    depends_on: *after-topics

  prometheus:
    image: prom/prometheus:v3.5.0
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./rules.yml:/etc/prometheus/rules.yml:ro
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /dashboards/streamnb.json
    volumes:
      - ./grafana/datasource.yml:/etc/grafana/provisioning/datasources/prometheus.yml:ro
      - ./grafana/provider.yml:/etc/grafana/provisioning/dashboards/streamnb.yml:ro
      - ./grafana/dashboard.json:/dashboards/streamnb.json:ro
    ports: ["127.0.0.1:3000:3000"]
    depends_on: [prometheus]
