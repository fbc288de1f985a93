{{- if .Values.prometheusRule.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "findingsync.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (include "findingsync.labels" . | fromYaml) .Values.prometheusRule.labels | toYaml | nindent 4 }}
spec:
  {{- .Files.Get "alerts.yaml" | nindent 2 }}
{{- end }}
