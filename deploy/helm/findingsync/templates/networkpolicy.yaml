{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "findingsync.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "findingsync.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      {{- include "findingsync.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- /* A rule with an empty "from" would admit everyone. */}}
  {{- with .Values.networkPolicy.from }}
  ingress:
    - ports: [{port: http, protocol: TCP}]
      from:
        {{- toYaml . | nindent 8 }}
  {{- end }}
  {{- with .Values.networkPolicy.egress }}
  egress:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
