{{- define "loredb.plainTestPod" -}}
metadata:
  labels: {{- include "loredb.selector" (list . "client") | nindent 4 }}
spec:
  restartPolicy: Never
  containers:
    - name: loredb
      command: [loredb]
      args: [doctor, --server-only, --namespace=helm-test]
      env: {{- include "loredb.adminEnv" . | nindent 8 }}
      resources:
        requests: { cpu: 100m, memory: 128Mi }
      volumeMounts: {{- include "loredb.clientMounts" . | nindent 8 }}
  volumes: {{- include "loredb.clientVolumes" . | nindent 4 }}
{{- end }}

{{- $pod := include "loredb.pod" (dict "root" $ "section" "" "pod" (include "loredb.plainTestPod" $)) | fromYaml }}
{{- $hook := dict "helm.sh/hook" "test" "helm.sh/hook-delete-policy" "before-hook-creation" }}
apiVersion: v1
kind: Pod
metadata:
  name: {{ include "loredb.name" . }}-client
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ toJson $pod.metadata.labels }}
  annotations: {{ merge $hook $pod.metadata.annotations | toJson }}
spec: {{- toYaml $pod.spec | nindent 2 }}
