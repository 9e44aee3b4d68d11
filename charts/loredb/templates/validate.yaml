{{- with .Values }}
{{- if and .storage.replicas (ge (int .storage.primary) (int .storage.replicas)) }}
{{- fail "storage.primary names no pod: it must be less than storage.replicas" }}
{{- end }}
{{- if and .storage.restoreFrom (or (gt (int .storage.replicas) 1) (not (or .backup.enabled .backup.existingClaim))) }}
{{- fail "storage.restoreFrom needs storage.replicas=1, and backup.enabled or backup.existingClaim" }}
{{- end }}
{{- if and .ingress.enabled (not .ingress.host) }}
{{- fail "ingress.enabled needs ingress.host" }}
{{- end }}
{{- range $role := list "query" "gateway" }}
{{- $own := get $.Values $role }}
{{- if and $own.autoscaling.enabled (not (dig "requests" "cpu" "" $own.resources)) }}
{{- fail (print $role ".autoscaling needs " $role ".resources.requests.cpu") }}
{{- end }}
{{- if gt (int $own.autoscaling.minReplicas) (int $own.autoscaling.maxReplicas) }}
{{- fail (print $role ".autoscaling.minReplicas is above maxReplicas") }}
{{- end }}
{{- end }}
{{- end }}
