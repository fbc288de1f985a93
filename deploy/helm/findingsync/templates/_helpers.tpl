{{- define "findingsync.name" -}}
{{- contains "findingsync" .Release.Name | ternary .Release.Name (printf "%s-findingsync" .Release.Name) -}}
{{- end }}

{{- define "findingsync.selector" -}}
app.kubernetes.io/name: findingsync
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "findingsync.labels" -}}
{{ include "findingsync.selector" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end }}

{{/*
Yields JSON, whose "shards" has for each process its name, the name of its
objects, its Secret, its whole config, its scheme, whether it has tokens,
and the trackers that take webhooks.
With no shards there is one, "main".
*/}}
{{- define "findingsync.shards" -}}
{{- $all := list }}
{{- $names := dict }}
{{- $owners := dict }}
{{- range $shard := .Values.shards | default (list (dict "name" "main")) }}
  {{- if hasKey $names $shard.name }}
    {{- fail (printf "shards: two are named %q; rename one" $shard.name) }}
  {{- end }}
  {{- $_ := set $names $shard.name true }}

  {{- /* A pod's revision label is this name and 11 more characters, and may have 63. */}}
  {{- $object := printf "%s-%s" (include "findingsync.name" $) $shard.name }}
  {{- if gt (len $object) 52 }}
    {{- fail (printf "the name %q is over 52 characters; shorten the release's or the shard's" $object) }}
  {{- end }}

  {{- $config := mergeOverwrite (deepCopy $.Values.config) (deepCopy ($shard.config | default dict)) }}
  {{- $platform := required "config.platform is missing; see the example in values.yaml" $config.platform | default dict }}
  {{- if $shard.projects }}
    {{- if $platform.projects }}
      {{- fail "config.platform.projects cannot be used with shards; list the projects under each shard" }}
    {{- end }}
    {{- $_ := set $platform "projects" $shard.projects }}
  {{- end }}
  {{- range $project := $shard.projects }}
    {{- with get $owners (lower $project) }}
      {{- fail (printf "shards: project %q is in both %s and %s, which would file its tickets twice; keep it in one" $project . $shard.name) }}
    {{- end }}
    {{- $_ := set $owners (lower $project) $shard.name }}
  {{- end }}
  {{- $_ := set $config "state" "/var/lib/findingsync/state.db" }}
  {{- $_ := set $config "listen" "0.0.0.0:9785" }}

  {{- $web := $config.web | default dict }}
  {{- if ($.Values.tls).existingSecret }}
    {{- if or $web.tls_cert_file $web.tls_key_file }}
      {{- fail "tls.existingSecret and config.web both name a certificate; keep one of the two" }}
    {{- end }}
    {{- $_ := set $web "tls_cert_file" "/run/secrets/findingsync-tls/tls.crt" }}
    {{- $_ := set $web "tls_key_file" "/run/secrets/findingsync-tls/tls.key" }}
    {{- $_ := set $config "web" $web }}
  {{- end }}
  {{- $scheme := empty $web.tls_cert_file | ternary "http" "https" }}
  {{- if and $all (ne $scheme (first $all | default dict).scheme) }}
    {{- fail "shards: only some serve HTTPS, but they share the Ingress and the ServiceMonitor; give a certificate to all or none" }}
  {{- end }}

  {{- $hooks := list }}
  {{- range $name, $tracker := $config.trackers }}
    {{- if or ($tracker).webhook_secret_file ($tracker).webhook_secret }}
      {{- $hooks = append $hooks $name }}
    {{- end }}
  {{- end }}

  {{- $secret := $shard.existingSecret | default $.Values.existingSecret | required "existingSecret is missing; name the Secret that holds your tokens" }}
  {{- $all = append $all (dict "name" $shard.name "object" $object "secret" $secret "config" (toYaml $config) "scheme" $scheme "hooks" $hooks "hasTokens" (not (empty $web.tokens))) }}
{{- end }}
{{- toJson (dict "shards" $all) }}
{{- end }}
