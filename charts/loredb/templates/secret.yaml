{{- if not .Values.auth.existingSecret }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace (include "loredb.secret" .)).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "loredb.secret" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "loredb.labels" (list $ "auth") | nindent 4 }}
  annotations: { helm.sh/resource-policy: keep } # as the volumes are
data:
  {{- range list "admin-token" "cluster-secret" }}
  {{ . }}: {{ get $kept . | default (randAlphaNum 48 | b64enc) | quote }}
  {{- end }}
{{- end }}
