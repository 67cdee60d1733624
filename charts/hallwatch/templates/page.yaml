{{- $it := list . "gateway" }}
apiVersion: v1
kind: Service
metadata:
  name: gateway
  labels: {{- include "hallwatch.labels" $it | nindent 4 }}
spec:
  # An uploaded log stays with the gateway that took it.
  sessionAffinity: ClientIP
  selector: {{- include "hallwatch.selector" $it | nindent 4 }}
  ports: [{name: http, port: 8000, targetPort: http}]
{{- with .Values.ingress }}
{{- if .host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {{- include "hallwatch.metadata" $it | nindent 2 }}
  annotations: {{ toJson .annotations }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- $_ := required "an ingress needs gateway.trustedProxies, or all visitors would share one limit on sign-ins" $.Values.gateway.trustedProxies }}
  tls: [{hosts: [{{ quote .host }}], secretName: {{ required "an ingress needs ingress.tlsSecret" .tlsSecret | quote }}}]
  rules:
    - host: {{ quote .host }}
      http:
        paths: [{path: /, pathType: Prefix, backend: {service: {name: gateway, port: {name: http}}}}]
{{- end }}
{{- end }}
