groups:
  - name: streamnb
    rules:
      - alert: StreamnbNoWorkerReady
        expr: absent(streamnb_ready == 1)
        for: 5m
        annotations:
          summary: No worker is scoring. Their logs say why.
      - alert: StreamnbFallingBehind
        expr: sum by (job) (streamnb_lag) > 10000 and sum by (job) (deriv(streamnb_lag[5m])) >= 0
        for: 10m
        annotations:
          summary: The backlog is not shrinking. Check the logs, then add workers.
      - alert: StreamnbDeadLetters
        expr: sum by (job, reason) (increase(streamnb_dead_letters_total[10m])) > 0
        annotations:
          summary: Messages were set aside. Their headers in the dead-letter topic say why.
      - alert: StreamnbDrift
        expr: sum by (job, kind) (increase(streamnb_alerts_total[10m])) > 0
        annotations:
          summary: The stream has changed. The alerts topic says where and since when.
