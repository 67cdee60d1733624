{{- range $name, $part := merge (dict "gateway" .Values.gateway) .Values.workers }}
{{- $it := list $ $name }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "hallwatch.metadata" $it | nindent 2 }}
spec:
  replicas: {{ $part.replicas }}
  strategy: {rollingUpdate: {maxUnavailable: 0, maxSurge: 1}}
  selector:
    matchLabels: {{- include "hallwatch.selector" $it | nindent 6 }}
  template:
    metadata:
      labels: {{- include "hallwatch.labels" $it | nindent 8 }}
      annotations: {{ merge (dict "hallwatch/secret" (sha256sum $.Values.masterSecret)) $.Values.podAnnotations | toJson }}
    spec:
      {{- include "hallwatch.pod" $ | nindent 6 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "hallwatch.selector" $it | nindent 14 }}
      containers:
        - name: {{ $name }}
          {{- include "hallwatch.container" (list $ $.Values.image.repository) | nindent 10 }}
          args: [serve, {{ $name }}, --health-file=/tmp/health{{ with $part.shares }}, --share=any/{{ . }}{{ end }}]
          {{- include "hallwatch.settings" $ | nindent 10 }}
            - name: HALLWATCH_BROKER
              valueFrom: {secretKeyRef: {name: {{ $.Release.Name }}-logins, key: {{ $name }}}}
          {{- if eq $name "agents" }}
            - {name: HALLWATCH_OWN_AGENTS, value: {{ toJson $.Values.ownAgents | replace "$" "$$" | quote }}}
          {{- end }}
          {{- if eq $name "gateway" }}
            - {name: FORWARDED_ALLOW_IPS, value: {{ $part.trustedProxies | default "127.0.0.1" | quote }}}
          ports: [{name: http, containerPort: 8000}]
          # Not /health: while the broker is away, the page must stay up to say so.
          readinessProbe: {httpGet: {path: /, port: http}, periodSeconds: 3, timeoutSeconds: 5}
          livenessProbe: {httpGet: {path: /, port: http}, periodSeconds: 20, timeoutSeconds: 10, failureThreshold: 6}
          # Until every node has stopped sending it requests.
          lifecycle: {preStop: {exec: {command: [sleep, "3"]}}}
          {{- else }}
          {{- include "hallwatch.readiness" $ | nindent 10 }}
          {{- /* A notifier has to outlast a failure of the broker or the database, to tell of it. */}}
          {{- if ne $name "notifier" }}{{ include "hallwatch.liveness" $ | nindent 10 }}{{ end }}
          {{- end }}
          resources: {{ toJson $part.resources }}
          volumeMounts: [{name: tmp, mountPath: /tmp}, {name: data, mountPath: /data}]
      volumes: [{name: tmp, emptyDir: {}}, {name: data, emptyDir: {}}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "hallwatch.metadata" $it | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "hallwatch.selector" $it | nindent 6 }}
{{- end }}
