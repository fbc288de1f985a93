apiVersion: v1
kind: Service
metadata:
  name: {{ include "findingsync.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "findingsync.labels" . | nindent 4 }}
spec:
  # Headless: shards differ, so each is reached by its pod's name.
  clusterIP: None
  selector:
    {{- include "findingsync.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 9785, targetPort: http}
