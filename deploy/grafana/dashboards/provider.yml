apiVersion: 1
providers:
  - name: Partwise
    type: file
    options:
      path: /etc/grafana/provisioning/dashboards
