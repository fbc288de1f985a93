{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "findingsync.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (include "findingsync.labels" . | fromYaml) .Values.serviceMonitor.labels | toYaml | nindent 4 }}
spec:
  # The alert rules look for job="findingsync".
  jobLabel: app.kubernetes.io/name
  podTargetLabels: [shard]
  selector:
    matchLabels:
      {{- include "findingsync.selector" . | nindent 6 }}
  endpoints:
    - port: http
      interval: {{ .Values.serviceMonitor.interval }}
      {{- if eq (first (include "findingsync.shards" . | fromJson).shards).scheme "https" }}
      scheme: https
      tlsConfig:
        {{- .Values.serviceMonitor.tlsConfig | default (dict "insecureSkipVerify" true) | toYaml | nindent 8 }}
      {{- end }}
      relabelings:
        # A pod's name outlasts a restart, which its address does not.
        - {action: replace, sourceLabels: [__meta_kubernetes_pod_name], targetLabel: instance}
{{- end }}
