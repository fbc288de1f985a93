{{- range (include "findingsync.shards" . | fromJson).shards }}
---
# Each shard has its own, because a call must reach the shard that has the project.
apiVersion: v1
kind: Service
metadata:
  name: {{ .object }}-api
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "findingsync.labels" $ | nindent 4 }}
    shard: {{ .name | quote }}
  {{- with ($.Values.service).annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  selector:
    {{- include "findingsync.selector" $ | nindent 4 }}
    shard: {{ .name | quote }}
  ports:
    # Were it named http, the ServiceMonitor would scrape each pod twice.
    - {name: api, port: 9785, targetPort: http, appProtocol: {{ .scheme }}}
{{- end }}
