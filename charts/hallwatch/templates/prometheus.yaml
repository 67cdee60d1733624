{{- $here := printf "{namespace=%q}" .Release.Namespace }}
{{- with .Values.prometheus.tokenSecret }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: {{ $.Release.Name }}, labels: {{ toJson $.Values.prometheus.labels }}}
spec:
  selector:
    matchLabels: {{- include "hallwatch.selector" (list $ "gateway") | nindent 6 }}
  endpoints:
    # The metrics have a `service` label of their own.
    - {port: http, interval: 30s, honorLabels: true, authorization: {credentials: {name: {{ quote . }}, key: token}}}
{{- end }}
{{- if .Values.prometheus.rules }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {name: {{ .Release.Name }}, labels: {{ toJson .Values.prometheus.labels }}}
spec:
  groups:
    # Every gateway reports on the whole mesh, so each rule takes the best of their views.
    - name: hallwatch
      rules:
        - alert: HallwatchSilent
          expr: absent(hallwatch_broker_up{{ $here }})
          for: 2m
          labels: {severity: critical}
          annotations: {summary: No gateway is giving metrics. The database may be down.}
        - alert: HallwatchBrokerDown
          expr: max(hallwatch_broker_up{{ $here }}) == 0
          for: 1m
          labels: {severity: critical}
          annotations: {summary: The broker is not answering. No sensor is heard.}
        - alert: HallwatchHomeNotWatched
          expr: max by (site) (hallwatch_site_watched{{ $here }}) == 0
          for: 2m
          labels: {severity: critical}
          annotations: {summary: "An emergency at {{ `{{ $labels.site }}` }} would raise no alert."}
        - alert: HallwatchShareNotHeld
          expr: max by (service) (hallwatch_service_up{{ $here }}) == 0
          for: 1m
          labels: {severity: critical}
          annotations: {summary: "No replica is running {{ `{{ $labels.service }}` }}."}
        - alert: HallwatchDeliveriesFailing
          expr: max by (service) (increase(hallwatch_service_events_total{namespace="{{ .Release.Namespace }}",event="undelivered"}[5m])) > 0
          for: 10m
          labels: {severity: critical}
          annotations: {summary: "{{ `{{ $labels.service }}` }} cannot reach some contacts."}
        - alert: HallwatchAgentsAway
          expr: max by (site) (hallwatch_agents_away{{ $here }}) > 0
          for: 10m
          labels: {severity: warning}
          annotations: {summary: "Agents of {{ `{{ $labels.site }}` }} are being routed round."}
{{- end }}
