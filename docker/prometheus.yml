global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files: [rules.yml]

scrape_configs:
  - job_name: streamnb
    # Compose gives the name one address for each replica.
    dns_sd_configs:
      - { names: [worker], type: A, port: 9464, refresh_interval: 5s }
