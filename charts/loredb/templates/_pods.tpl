{{/* What every pod has in common, and how a user's values are added to it. */}}

{{/* Gives, as JSON, allPods with one section's values added: a list is appended, a map is merged
     key by key, and anything else replaces. Takes (list $ SECTION). */}}
{{- define "loredb.podValues" -}}
{{- $values := (first .).Values }}
{{- $pod := deepCopy ($values.allPods | default dict) }}
{{- range $key, $own := get $values (last .) | default dict }}
  {{- $shared := get $pod $key }}
  {{- if and $shared (kindIs "slice" $own) }}
    {{- $_ := set $pod $key (concat $shared $own) }}
  {{- else if and $shared (kindIs "map" $own) }}
    {{- $_ := set $pod $key (include "loredb.overlay" (list $shared $own) | fromJson) }}
  {{- else if $own }}
    {{- $_ := set $pod $key $own }}
  {{- end }}
{{- end }}
{{- toJson $pod }}
{{- end }}

{{/* Gives, as JSON, one map with another's keys set in it. Unlike with `merge`, false and 0
     replace too. Takes (list BELOW ABOVE). */}}
{{- define "loredb.overlay" -}}
{{- $result := deepCopy (first .) }}
{{- range $key, $value := last . }}
  {{- $_ := set $result $key $value }}
{{- end }}
{{- toJson $result }}
{{- end }}

{{/* Gives, as JSON, a list of variables with only the last of each name: server-side apply
     refuses a name that comes twice. */}}
{{- define "loredb.lastOfEachName" -}}
{{- $seen := dict }}
{{- $kept := list }}
{{- range reverse . }}
  {{- if not (hasKey $seen .name) }}
    {{- $kept = prepend $kept . }}
  {{- end }}
  {{- $_ := set $seen .name true }}
{{- end }}
{{- toJson $kept }}
{{- end }}

{{/* Gives a section's `settings` as a YAML list of flags. */}}
{{- define "loredb.flags" -}}
{{- range $name, $value := . }}
{{- $flag := print "--" (replace "_" "-" $name) }}
{{- if not (kindIs "bool" $value) }}
- {{ print $flag "=" (kindIs "string" $value | ternary $value (toJson $value)) | quote }}
{{- else if $value }}
- {{ quote $flag }}
{{- end }}
{{- end }}
{{- end }}

{{- define "loredb.podSecurityContext" -}}
runAsNonRoot: true
{{- if not .Values.userFromPlatform }}
runAsUser: 10001
runAsGroup: 10001
fsGroup: 10001
{{- end }}
fsGroupChangePolicy: OnRootMismatch
seccompProfile: { type: RuntimeDefault }
{{- end }}

{{- define "loredb.containerSecurityContext" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: { drop: [ALL] }
{{- end }}

{{/* Gives a whole pod's metadata and spec. Takes (dict "root" $ "section" SECTION "pod" YAML).
     The YAML is what is special to this pod, with its selector for labels. SECTION names the part of
     the values that adds to it. */}}
{{- define "loredb.pod" -}}
{{- $ := .root }}
{{- $own := include "loredb.podValues" (list $ .section) | fromJson }}
{{- $pod := fromYaml .pod }}
{{- with $pod.Error }}{{ fail . }}{{ end }}
{{- $spec := $pod.spec }}
{{- $selector := $pod.metadata.labels }}

{{- $containerSecurity := include "loredb.containerSecurityContext" $ | fromYaml }}
{{- $containerSecurity = include "loredb.overlay" (list $containerSecurity $own.containerSecurityContext) | fromJson }}
{{- range $container := concat ($spec.initContainers | default list) $spec.containers }}
  {{- $env := concat ($container.env | default list) ($own.env | default list) }}
  {{- $mounts := prepend ($container.volumeMounts | default list) (dict "name" "tmp" "mountPath" "/tmp") }}
  {{- $_ := set $container "image" (include "loredb.image" $) }}
  {{- $_ = set $container "imagePullPolicy" $.Values.image.pullPolicy }}
  {{- $_ = set $container "securityContext" $containerSecurity }}
  {{- $_ = set $container "env" (include "loredb.lastOfEachName" $env | fromJsonArray) }}
  {{- $_ = set $container "volumeMounts" (concat $mounts ($own.extraVolumeMounts | default list)) }}
  {{- $_ = set $container "envFrom" (concat ($container.envFrom | default list) ($own.envFrom | default list)) }}
  {{- if not $container.envFrom }}
    {{- $_ = unset $container "envFrom" }}
  {{- end }}
  {{- with $own.resources }}
    {{- $_ = set $container "resources" . }}
  {{- end }}
{{- end }}

{{- /* A constraint with no selector would count no pods, and allPods cannot name each one's own. */}}
{{- range $own.topologySpreadConstraints }}
  {{- if not .labelSelector }}
    {{- $_ := set . "labelSelector" (dict "matchLabels" $selector) }}
  {{- end }}
{{- end }}

{{- $pullSecrets := list }}
{{- range concat (($.Values.global).imagePullSecrets | default list) ($.Values.image.pullSecrets | default list) }}
  {{- $pullSecrets = append $pullSecrets (kindIs "string" . | ternary (dict "name" .) .) }}
{{- end -}}

metadata:
  {{- $usual := include "loredb.labels" (list $ (get $selector "app.kubernetes.io/component")) | fromYaml }}
  labels: {{ merge (deepCopy $selector) ($own.podLabels | default dict) $usual | toJson }}
  annotations: {{ $own.podAnnotations | default dict | toJson }}
spec:
  {{- with include "loredb.serviceAccount" $ }}
  serviceAccountName: {{ quote . }}
  {{- end }}
  automountServiceAccountToken: {{ ($.Values.serviceAccount).automountToken | default false }}
  {{- /* A Service named loredb would otherwise set LOREDB_PORT to a URL. */}}
  enableServiceLinks: false
  securityContext: {{ include "loredb.overlay" (list (include "loredb.podSecurityContext" $ | fromYaml) $own.podSecurityContext) }}
  {{- with $pullSecrets }}
  imagePullSecrets: {{ uniq . | toJson }}
  {{- end }}
  {{- range $key := list "priorityClassName" "nodeSelector" "tolerations" "topologySpreadConstraints" }}
  {{- with get $own $key | default (get $spec $key) }}
  {{ $key }}: {{ toJson . }}
  {{- end }}
  {{- end }}
  {{- with include "loredb.overlay" (list ($spec.affinity | default dict) $own.affinity) | fromJson }}
  affinity: {{ toJson . }}
  {{- end }}
  {{- range $key, $value := pick $spec "restartPolicy" "terminationGracePeriodSeconds" }}
  {{ $key }}: {{ $value }}
  {{- end }}
  {{- /* The user's come first, as they may prepare a volume or a secret for a restore. */}}
  {{- with concat ($own.initContainers | default list) ($spec.initContainers | default list) }}
  initContainers: {{- toYaml . | nindent 4 }}
  {{- end }}
  containers: {{- concat $spec.containers ($own.extraContainers | default list) | toYaml | nindent 4 }}
  {{- $volumes := prepend ($spec.volumes | default list) (dict "name" "tmp" "emptyDir" dict) }}
  volumes: {{- concat $volumes ($own.extraVolumes | default list) | toYaml | nindent 4 }}
{{- end }}
