{{- $made := lookup "v1" "Secret" .Release.Namespace (print .Release.Name "-keys") }}
{{- $master := .Values.masterSecret | default (dig "data" "broker" "" $made | b64dec) | default (randAlphaNum 64) }}
{{- if lt (len $master) 64 }}{{ fail "masterSecret has 64 or more characters" }}{{ end }}
{{- $users := dict "gateway" "gateway@_mesh" }}
{{- range $name, $_ := .Values.workers }}
{{- $_ := set $users $name (print $name "@_mesh") }}
{{- end }}
{{- range $site, $sensors := .Values.ownAgents }}
{{- range $sensors }}
{{- $_ := set $users (include "hallwatch.agent" (list $site .)) (print "agent." (urlquery . | replace "+" "%20") "@" $site) }}
{{- end }}
{{- end }}
{{- $passwords := dict }}
# Each pod is given its own key of this, and no other.
apiVersion: v1
kind: Secret
metadata: {{- include "hallwatch.metadata" (list . "logins") | nindent 2 }}
data:
{{- range $part, $user := $users }}
{{- $password := print $user " " $master | sha256sum | trunc 32 }}
{{- $_ := set $passwords $user $password }}
  {{ $part }}: {{ printf "mqtt://%s:%s@broker:11883" (urlquery $user) $password | b64enc }}
{{- end }}
---
# For the broker alone. It outlives the release, since every device's login follows from it.
apiVersion: v1
kind: Secret
metadata: {{- include "hallwatch.metadata" (list . "keys") | nindent 2 }}
  annotations: {helm.sh/resource-policy: keep}
data:
  broker: {{ b64enc $master }}
  given.json: {{ toJson $passwords | b64enc }}
