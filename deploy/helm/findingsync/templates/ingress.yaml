{{- if (.Values.ingress).enabled }}
{{- $shards := (include "findingsync.shards" . | fromJson).shards }}
{{- $host := required "ingress.host is missing; give the name that pipelines or trackers will call" .Values.ingress.host }}
{{- $paths := .Values.ingress.paths | default (list "/api/") }}
{{- if and .Values.networkPolicy.enabled (not .Values.networkPolicy.from) }}
  {{- fail "networkPolicy.from is empty, so the Ingress would reach nothing; add the ingress controller's pods to it" }}
{{- end }}
{{- $hosts := dict }}
{{- range $shards }}
  {{- if and (has "/hooks/" $paths) (not .hooks) }}
    {{- fail (printf "shard %s has no tracker with a webhook_secret_file, so /hooks/ would refuse every delivery; add one" .name) }}
  {{- end }}
  {{- if and (has "/api/" $paths) (not .hasTokens) }}
    {{- fail (printf "shard %s has no config.web.tokens, so its API would refuse every request; add a token, or take /api/ out of ingress.paths" .name) }}
  {{- end }}
  {{- /* "main" keeps the address of an unsharded install, as it keeps its volume. */}}
  {{- $_ := set $hosts .name (eq .name "main" | ternary $host (printf "%s.%s" .name $host)) }}
{{- end }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ include "findingsync.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "findingsync.labels" . | nindent 4 }}
  {{- with .Values.ingress.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls:
    - hosts: {{ values $hosts | sortAlpha | toJson }}
      {{- with .Values.ingress.tlsSecret }}
      secretName: {{ quote . }}
      {{- end }}
  rules:
    {{- range $shard := $shards }}
    - host: {{ get $hosts .name | quote }}
      http:
        paths:
          # The pages and the metrics stay inside the cluster.
          {{- range $paths }}
          - path: {{ . }}
            pathType: Prefix
            backend:
              service: {name: {{ $shard.object }}-api, port: {name: api}}
          {{- end }}
    {{- end }}
{{- end }}
