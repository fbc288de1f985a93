{{- range (include "findingsync.shards" . | fromJson).shards }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .object }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "findingsync.labels" $ | nindent 4 }}
data:
  config.yaml: |
    {{- .config | nindent 4 }}
{{- end }}
