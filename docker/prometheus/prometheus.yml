global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: linetrail
    authorization: { credentials_file: /run/secrets/token }
    static_configs:
      - targets: [replica-1:8051, replica-2:8051]
