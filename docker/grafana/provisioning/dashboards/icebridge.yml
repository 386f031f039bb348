apiVersion: 1
providers:
  - name: Icebridge
    type: file
    options:
      path: /etc/grafana/dashboards
