{{- /* Kubernetes has no standard way to name a backend's protocol. ingress-nginx reads it from the
Ingress, and Traefik from the Service, so gRPC has one of each to itself. Each controller ignores
the other's annotations, and a user's own replace these. */}}

{{- /* Traefik checks a backend's certificate against the pod's address, unless a ServersTransport
gives it a name. This gives the transport's name, in a cluster that has that kind. */}}
{{- define "loredb.traefikTransport" -}}
{{- if and .Values.tls.existingSecret (.Capabilities.APIVersions.Has "traefik.io/v1alpha1/ServersTransport") -}}
{{ include "loredb.name" . }}-gateway
{{- end }}
{{- end }}

{{- define "loredb.traefikTlsAnnotations" -}}
traefik.ingress.kubernetes.io/service.serversscheme: https
{{- with include "loredb.traefikTransport" . }}
traefik.ingress.kubernetes.io/service.serverstransport: {{ $.Release.Namespace }}-{{ . }}@kubernetescrd
{{- end }}
{{- end }}

{{- /* Takes (dict "root" $ "component" NAME "values" SECTION "protocol" NGINX_NAME "port" NAME "paths" DICT). */}}
{{- define "loredb.ingress" -}}
{{- $ := .root }}
{{- $backend := dict "name" (print (include "loredb.name" $) "-" .component) "port" (dict "name" .port) }}
{{- $annotations := dict "nginx.ingress.kubernetes.io/backend-protocol" .protocol -}}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "loredb.metadata" (list $ .component) | nindent 2 }}
  annotations: {{ include "loredb.overlay" (list $annotations .values.annotations) }}
spec:
  {{- with $.Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if .values.tlsSecret }}
  tls: [{ hosts: [{{ quote .values.host }}], secretName: {{ quote .values.tlsSecret }} }]
  {{- end }}
  rules:
    - host: {{ quote .values.host }}
      http:
        paths:
          {{- range $path, $type := .paths }}
          - { path: {{ $path }}, pathType: {{ $type }}, backend: { service: {{ toJson $backend }} } }
          {{- end }}
{{- end }}

{{- $hasTls := not (empty .Values.tls.existingSecret) }}
{{- $grpc := .Values.ingress.grpc | default dict }}

{{- if .Values.ingress.enabled }}
{{- /* Not all of /, because /metrics needs no token. */}}
{{- $paths := dict "/" "Exact" "/static" "Prefix" "/v1" "Prefix" "/mcp" "Prefix" }}
{{- /* ingress-nginx may refuse a dot in any other type of path. */}}
{{- $_ := set $paths "/openapi.json" "ImplementationSpecific" }}
{{- $protocol := ternary "HTTPS" "HTTP" $hasTls }}
---
{{ include "loredb.ingress" (dict "root" $ "component" "gateway" "values" .Values.ingress "protocol" $protocol "port" "http" "paths" $paths) }}
{{- end }}

{{- if $grpc.enabled }}
{{- $protocol := ternary "GRPCS" "GRPC" $hasTls }}
---
{{ include "loredb.ingress" (dict "root" $ "component" "grpc" "values" $grpc "protocol" $protocol "port" "grpc" "paths" (dict "/" "Prefix")) }}
{{- $annotations := dict "traefik.ingress.kubernetes.io/service.serversscheme" "h2c" }}
{{- if $hasTls }}
{{- $annotations = include "loredb.traefikTlsAnnotations" . | fromYaml }}
{{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "loredb.metadata" (list $ "grpc") | nindent 2 }}
  annotations: {{ include "loredb.overlay" (list $annotations $grpc.serviceAnnotations) }}
spec:
  selector: {{- include "loredb.selector" (list $ "gateway") | nindent 4 }}
  ports: [{ name: grpc, port: 9471 }]
{{- end }}

{{- if and (or .Values.ingress.enabled $grpc.enabled) (include "loredb.traefikTransport" .) }}
---
apiVersion: traefik.io/v1alpha1
kind: ServersTransport
metadata: {{- include "loredb.metadata" (list $ "gateway") | nindent 2 }}
spec:
  serverName: {{ include "loredb.gatewayHost" . | quote }}
  {{- if .Values.tls.privateAuthority }}
  rootCAsSecrets: [{{ quote .Values.tls.existingSecret }}]
  {{- end }}
{{- end }}
