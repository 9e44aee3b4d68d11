{{- with .Values }}
{{- if and .storage.replicas (ge (int .storage.primary) (int .storage.replicas)) }}
{{- fail "storage.primary names no pod: it must be less than storage.replicas" }}
{{- end }}
{{- if and .storage.restoreFrom (or (gt (int .storage.replicas) 1) (not (or .backup.enabled .backup.existingClaim (.backup.s3).url))) }}
{{- fail "storage.restoreFrom needs storage.replicas=1, and backup.enabled, backup.existingClaim or backup.s3.url" }}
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
{{- with .ingress.grpc }}
{{- if and .enabled (or (not .host) (eq .host $.Values.ingress.host)) }}
{{- fail "ingress.grpc.enabled needs ingress.grpc.host, which must differ from ingress.host" }}
{{- end }}
{{- end }}
{{- with .backup.s3 }}
{{- if and (not .url) (or .endpoint .region .existingSecret .caSecret) }}
{{- fail "backup.s3 needs its url, such as s3://BUCKET/PREFIX" }}
{{- end }}
{{- if and .url $.Values.backup.existingClaim }}
{{- fail "backups go to one place: clear backup.existingClaim or backup.s3.url" }}
{{- end }}
{{- end }}
{{- if and (.mirror).enabled (not .mirror.existingSecret) }}
{{- fail "mirror.enabled needs mirror.existingSecret, with the keys url and token" }}
{{- end }}
{{- if and .service.loadBalancerSourceRanges (ne .service.type "LoadBalancer") }}
{{- fail "service.loadBalancerSourceRanges needs service.type=LoadBalancer" }}
{{- end }}
{{- if (.networkPolicy.egress).enabled }}
{{- if not .networkPolicy.enabled }}
{{- fail "networkPolicy.egress.enabled needs networkPolicy.enabled" }}
{{- end }}
{{- $tracing := or (.tracing).variables (.tracing).existingSecret }}
{{- $used := dict "etcd" .etcd.endpoints "objectStore" (.backup.s3).url "postgres" (.mirror).enabled "collector" $tracing }}
{{- range $peer, $isUsed := $used }}
{{- if and $isUsed (not (get $.Values.networkPolicy.egress $peer)) }}
{{- fail (print "networkPolicy.egress." $peer " needs a rule, or the pods could not reach it") }}
{{- end }}
{{- end }}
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
