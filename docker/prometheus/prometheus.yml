# Scrapes the workers of ../compose.yaml. Scrape every worker: each has counters of its own.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: icebridge
    authorization:
      credentials: local-metrics-token
    static_configs:
      - targets: ["worker-a:8183", "worker-b:8183", "worker-c:8183", "compactor:8183"]
