{{- with .Values }}
{{- if and .storage.replicas (ge (int .storage.primary) (int .storage.replicas)) }}
{{- fail "storage.primary names no pod: it must be less than storage.replicas" }}
{{- end }}
{{- if and .storage.restoreFrom (or (gt (int .storage.replicas) 1) (not (or .backup.enabled .backup.existingClaim))) }}
{{- fail "storage.restoreFrom needs storage.replicas=1, and backup.enabled or backup.existingClaim" }}
{{- end }}
{{- if and (not .etcd.endpoints) (or (gt (int .storage.shards) 1) .etcd.tlsSecret) }}
{{- fail "storage.shards above 1, and etcd.tlsSecret, need etcd.endpoints" }}
{{- end }}
{{- if and .etcd.tlsSecret (contains "http://" (join "," .etcd.endpoints)) }}
{{- fail "etcd.tlsSecret needs endpoints that start with https://" }}
{{- end }}
{{- if and .ingress.enabled (not .ingress.host) }}
{{- fail "ingress.enabled needs ingress.host" }}
{{- end }}
{{- range $setting := list "embedder" "reranker" }}
{{- if and (hasPrefix "/models/" (toString (get $.Values.query.settings $setting))) (not $.Values.modelVolume) }}
{{- fail (print "query.settings." $setting " is under /models, which needs modelVolume") }}
{{- end }}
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
