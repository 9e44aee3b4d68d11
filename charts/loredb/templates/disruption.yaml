{{- /* Each shard of storage has its own, beside its StatefulSet. */}}
{{- range $role := list "query" "gateway" }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "loredb.metadata" (list $ $role) | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "loredb.selector" (list $ $role) | nindent 6 }}
{{- end }}
