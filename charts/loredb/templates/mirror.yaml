{{- define "loredb.plainMirrorPod" -}}
{{- $secret := quote .Values.mirror.existingSecret -}}
metadata:
  labels: {{- include "loredb.selector" (list . "mirror") | nindent 4 }}
spec:
  containers:
    - name: mirror
      command: [loredb]
      args:
        - mirror
        - --metrics-port=9490
        {{- include "loredb.flags" .Values.mirror.settings | nindent 8 }}
      env:
        {{- include "loredb.clientEnv" . | nindent 8 }}
        - { name: LOREDB_TOKEN, valueFrom: { secretKeyRef: { name: {{ $secret }}, key: token } } }
        - { name: LOREDB_MIRROR_URL, valueFrom: { secretKeyRef: { name: {{ $secret }}, key: url } } }
      ports: [{ name: metrics, containerPort: 9490 }]
      readinessProbe: { tcpSocket: { port: metrics } }
      resources:
        requests: { cpu: 100m, memory: 192Mi }
      volumeMounts: {{- include "loredb.clientMounts" . | nindent 8 }}
  volumes: {{- include "loredb.clientVolumes" . | nindent 4 }}
{{- end }}

{{- if (.Values.mirror).enabled }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "loredb.metadata" (list $ "mirror") | nindent 2 }}
spec:
  # A second would only wait for the first one's lock. That and its position are in the database.
  replicas: 1
  selector:
    matchLabels: {{- include "loredb.selector" (list $ "mirror") | nindent 6 }}
  template: {{- include "loredb.pod" (dict "root" $ "section" "mirror" "pod" (include "loredb.plainMirrorPod" $)) | nindent 4 }}
{{- end }}
