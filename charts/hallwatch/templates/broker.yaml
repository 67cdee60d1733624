{{- $it := list . "broker" }}
{{- $broker := .Values.broker }}
{{- if and (ne $broker.service.type "ClusterIP") (not $broker.tlsSecret) }}
{{- fail "a broker that is reached from outside the cluster needs broker.tlsSecret" }}
{{- end }}
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "hallwatch.metadata" $it | nindent 2 }}
spec:
  serviceName: broker
  selector:
    matchLabels: {{- include "hallwatch.selector" $it | nindent 6 }}
  template:
    metadata:
      labels: {{- include "hallwatch.labels" $it | nindent 8 }}
      annotations: {{ merge (dict "hallwatch/secret" (sha256sum .Values.masterSecret)) .Values.podAnnotations | toJson }}
    spec:
      {{- include "hallwatch.pod" . | nindent 6 }}
      # Commands are run in this pod.
      hostAliases: [{ip: 127.0.0.1, hostnames: [broker]}]
      terminationGracePeriodSeconds: {{ add $broker.lingerSeconds 30 }}
      containers:
        - name: broker
          {{- include "hallwatch.container" (list . .Values.image.repository) | nindent 10 }}
          args: [serve, broker, --health-file=/tmp/health]
          {{- include "hallwatch.settings" . | nindent 10 }}
            - {name: HALLWATCH_OWN_AGENTS, value: {{ toJson .Values.ownAgents | replace "$" "$$" | quote }}}
            - {name: HALLWATCH_MQTT_PORT, value: "{{ include "hallwatch.devicePort" . }}"}
          {{- if $broker.tlsSecret }}
            - {name: HALLWATCH_TLS_CERT, value: /tls/tls.crt}
            - {name: HALLWATCH_TLS_KEY, value: /tls/tls.key}
          {{- end }}
          ports:
            - {name: services, containerPort: 11883}
            - {name: devices, containerPort: {{ include "hallwatch.devicePort" . }}}
          {{- include "hallwatch.readiness" . | nindent 10 }}
          livenessProbe:
            {{- include "hallwatch.flowing" 30 | nindent 12 }}
            initialDelaySeconds: 60
            periodSeconds: 15
          lifecycle: {preStop: {exec: {command: [sleep, "{{ $broker.lingerSeconds }}"]}}}
          resources: {{ toJson $broker.resources }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: data, mountPath: /data}
            - {name: keys, mountPath: /data/keys, readOnly: true}
            {{- if $broker.tlsSecret }}
            - {name: tls, mountPath: /tls, readOnly: true}
            {{- end }}
      volumes:
        - {name: tmp, emptyDir: {}}
        - {name: keys, secret: {secretName: {{ .Release.Name }}-keys, defaultMode: 0440}}
        {{- with $broker.tlsSecret }}
        - {name: tls, secret: {secretName: {{ quote . }}, defaultMode: 0440}}
        {{- end }}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: {{ $broker.storage.size }}}}
        {{- with $broker.storage.className }}
        storageClassName: {{ quote . }}
        {{- end }}
{{- range $name, $port := dict "broker" "services" "mqtt" "devices" }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- include "hallwatch.labels" $it | nindent 4 }}
  {{- if eq $port "devices" }}
  annotations: {{ toJson $broker.service.annotations }}
  {{- end }}
spec:
  type: {{ eq $port "devices" | ternary $broker.service.type "ClusterIP" }}
  # There is one broker, so waiting for its probe would only lengthen a restart.
  publishNotReadyAddresses: true
  selector: {{- include "hallwatch.selector" $it | nindent 4 }}
  ports: [{name: {{ $port }}, targetPort: {{ $port }}, port: {{ eq $port "devices" | ternary (include "hallwatch.devicePort" $) 11883 }}}]
{{- end }}
