# A migration that fails stops the upgrade before any pod is replaced.
apiVersion: batch/v1
kind: Job
metadata: {{- include "hallwatch.metadata" (list . "migrate") | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 2
  template:
    metadata:
      labels: {{- include "hallwatch.labels" (list . "migrate") | nindent 8 }}
    spec:
      {{- include "hallwatch.pod" . | nindent 6 }}
      restartPolicy: Never
      containers:
        - name: migrate
          {{- include "hallwatch.container" (list . .Values.image.repository) | nindent 10 }}
          args: [serve, migrate]
          {{- include "hallwatch.settings" . | nindent 10 }}
          resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 1Gi}}
