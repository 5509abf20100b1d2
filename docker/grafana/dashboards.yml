apiVersion: 1
providers:
  - { name: linetrail, type: file, options: { path: /etc/grafana/dashboards } }
