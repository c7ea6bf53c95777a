global:
  scrape_interval: 10s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: partwise
    authorization:
      credentials_file: /run/secrets/metrics_token
    # Every web node gives the same figures, so one is enough.
    static_configs:
      - targets: ["web:8000"]
