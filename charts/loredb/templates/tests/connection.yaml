apiVersion: v1
kind: Pod
metadata:
  {{- include "loredb.metadata" (list $ "client") | nindent 2 }}
  annotations: { helm.sh/hook: test, helm.sh/hook-delete-policy: before-hook-creation }
spec: {{- include "loredb.clientPodSpec" (dict "root" $ "args" (list "doctor" "--server-only" "--namespace=helm-test")) | nindent 2 }}
