{{/* The first three take a list: the chart's context, and the name of a part. */}}

{{- define "hallwatch.selector" -}}
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "hallwatch.labels" -}}
app.kubernetes.io/name: hallwatch
{{ include "hallwatch.selector" . }}
{{- end }}

{{- define "hallwatch.metadata" -}}
name: {{ (first .).Release.Name }}-{{ last . }}
labels: {{- include "hallwatch.labels" . | nindent 2 }}
{{- end }}

{{- define "hallwatch.pod" -}}
automountServiceAccountToken: false
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
nodeSelector: {{ toJson .Values.nodeSelector }}
tolerations: {{ toJson .Values.tolerations }}
{{- end }}

{{/* Takes the context and a repository. */}}
{{- define "hallwatch.container" -}}
{{- $ := first . -}}
image: "{{ last . }}:{{ $.Values.image.tag | default $.Chart.AppVersion }}"
imagePullPolicy: {{ $.Values.image.pullPolicy }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* It ends inside `env`, so that a part can add its own. */}}
{{- define "hallwatch.settings" -}}
envFrom:
{{- range .Values.envFromSecrets }}
  - secretRef: {name: {{ quote . }}}
{{- end }}
env:
  - name: HALLWATCH_DATABASE
    valueFrom: {secretKeyRef: {name: {{ quote .Values.database.secret }}, key: {{ quote .Values.database.key }}}}
{{- range $name, $value := .Values.env }}
  - {name: {{ quote $name }}, value: {{ quote $value }}}
{{- end }}
{{- end }}

{{/* A process touches the file whenever a message that it sent itself comes back from the broker. Takes seconds. */}}
{{- define "hallwatch.flowing" -}}
exec: {command: [sh, -c, "find /tmp/health -newermt '-{{ . }} seconds' | grep -q ."]}
timeoutSeconds: 10
{{- end }}

{{- define "hallwatch.readiness" -}}
readinessProbe:
  {{- include "hallwatch.flowing" 20 | nindent 2 }}
  periodSeconds: 10
{{- end }}

{{/* Ten minutes, so that restarts while the broker is away never earn Kubernetes' growing back-off. */}}
{{- define "hallwatch.liveness" -}}
livenessProbe:
  {{- include "hallwatch.flowing" 60 | nindent 2 }}
  periodSeconds: 60
  failureThreshold: 11
{{- end }}

{{/* Takes a site and a sensor, whose names may hold anything. */}}
{{- define "hallwatch.agent" -}}
agent-{{ toJson . | sha256sum | trunc 10 }}
{{- end }}

{{- define "hallwatch.devicePort" -}}
{{ if .Values.broker.tlsSecret }}8883{{ else }}1883{{ end }}
{{- end }}
