{{- if .Values.networkPolicy.enabled }}
{{- $ours := dict "matchLabels" (dict "app.kubernetes.io/instance" .Release.Name) | toJson }}
# Nothing reaches a pod but by the two policies after this one.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "hallwatch.metadata" (list . "closed") | nindent 2 }}
spec:
  podSelector: {{ $ours }}
  policyTypes: [Ingress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "hallwatch.metadata" (list . "broker") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "hallwatch.selector" (list . "broker") | nindent 6 }}
  ingress:
    - {ports: [{port: services}], from: [{podSelector: {{ $ours }}}]}
    - {ports: [{port: devices}]{{ with .Values.networkPolicy.devicesFrom }}, from: {{ toJson . }}{{ end }}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "hallwatch.metadata" (list . "gateway") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "hallwatch.selector" (list . "gateway") | nindent 6 }}
  ingress:
    - {ports: [{port: http}]{{ with .Values.networkPolicy.pageFrom }}, from: {{ append . (dict "podSelector" (fromJson $ours)) | toJson }}{{ end }}}
---
# A sensor's own agent reaches the broker and DNS, and nothing else.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "hallwatch.metadata" (list . "own-agents") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/instance: {{ quote .Release.Name }}, hallwatch/own-agent: "true"}
  policyTypes: [Egress]
  egress:
    - {ports: [{port: 11883}], to: [{podSelector: {{ $ours }}}]}
    - {ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]}
{{- end }}
