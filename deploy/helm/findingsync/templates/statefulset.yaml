{{- range (include "findingsync.shards" . | fromJson).shards }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .object }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "findingsync.labels" $ | nindent 4 }}
    shard: {{ .name | quote }}
spec:
  # A second replica would have a state of its own, and file every ticket again.
  replicas: 1
  # With the default policy, a pod that a bad config keeps from being ready blocks the fix.
  podManagementPolicy: Parallel
  serviceName: {{ include "findingsync.name" $ }}
  selector:
    matchLabels:
      {{- include "findingsync.selector" $ | nindent 6 }}
      shard: {{ .name | quote }}
  template:
    metadata:
      labels:
        {{- include "findingsync.selector" $ | nindent 8 }}
        shard: {{ .name | quote }}
        {{- with $.Values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      annotations:
        checksum/config: {{ sha256sum .config | quote }}
        {{- with $.Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45
      securityContext:
        {{- toYaml $.Values.podSecurityContext | nindent 8 }}
      {{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $key }}
      {{ $key }}:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      containers:
        - name: findingsync
          {{- $repository := required "image.repository is missing; build deploy/Containerfile and push it" $.Values.image.repository }}
          image: {{ printf "%s:%s" $repository (required "image.tag is missing; give the image's version" $.Values.image.tag) | quote }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          args: [run]
          env:
            - {name: FINDINGSYNC_CONFIG, value: /etc/findingsync/config.yaml}
            - {name: CREDENTIALS_DIRECTORY, value: /run/secrets/findingsync}
            {{- with $.Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: http, containerPort: 9785}
          startupProbe:
            httpGet: {path: /healthz, port: http, scheme: {{ upper .scheme }}}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http, scheme: {{ upper .scheme }}}
            periodSeconds: 30
            timeoutSeconds: 5
            failureThreshold: 4
          readinessProbe:
            httpGet: {path: /readyz, port: http, scheme: {{ upper .scheme }}}
            timeoutSeconds: 5
          resources:
            {{- toYaml $.Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: state, mountPath: /var/lib/findingsync}
            - {name: config, mountPath: /etc/findingsync, readOnly: true}
            # No subPath: the kubelet would not update the files.
            - {name: credentials, mountPath: /run/secrets/findingsync, readOnly: true}
            {{- if ($.Values.tls).existingSecret }}
            - {name: tls, mountPath: /run/secrets/findingsync-tls, readOnly: true}
            {{- end }}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: {{ .object }}}
        - name: credentials
          secret:
            secretName: {{ .secret | quote }}
            defaultMode: 288 # 0440
        {{- with ($.Values.tls).existingSecret }}
        - name: tls
          secret:
            secretName: {{ quote . }}
            defaultMode: 288
        {{- end }}
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $.Values.persistence.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests:
            storage: {{ $.Values.persistence.size }}
{{- end }}
