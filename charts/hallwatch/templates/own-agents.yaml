{{- range $site, $sensors := .Values.ownAgents }}
{{- range $sensor := $sensors }}
{{- $name := include "hallwatch.agent" (list $site $sensor) }}
{{- $it := list $ $name }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "hallwatch.metadata" $it | nindent 2 }}
  annotations: {hallwatch/site: {{ quote $site }}, hallwatch/sensor: {{ quote $sensor }}}
spec:
  selector:
    matchLabels: {{- include "hallwatch.selector" $it | nindent 6 }}
  template:
    metadata:
      labels: {{- include "hallwatch.labels" $it | nindent 8 }}
        hallwatch/own-agent: "true"
      annotations: {{ merge (dict "hallwatch/secret" (sha256sum $.Values.masterSecret)) $.Values.podAnnotations | toJson }}
    spec:
      {{- include "hallwatch.pod" $ | nindent 6 }}
      containers:
        - name: agent
          {{- include "hallwatch.container" (list $ $.Values.image.agentRepository) | nindent 10 }}
          {{- /* Kubernetes would expand $(NAME). */}}
          args: {{ list (print "--site=" $site) (print "--sensor=" $sensor | replace "$" "$$") "--health-file=/tmp/health" | toJson }}
          env:
            - name: HALLWATCH_BROKER
              valueFrom: {secretKeyRef: {name: {{ $.Release.Name }}-logins, key: {{ $name }}}}
          {{- include "hallwatch.readiness" $ | nindent 10 }}
          {{- include "hallwatch.liveness" $ | nindent 10 }}
          resources: {{ toJson $.Values.ownAgentResources }}
          volumeMounts: [{name: tmp, mountPath: /tmp}]
      volumes: [{name: tmp, emptyDir: {}}]
{{- end }}
{{- end }}
