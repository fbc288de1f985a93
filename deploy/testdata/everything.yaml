# Goes on top of plain.yaml.
config:
  web:
    tokens: [{name: ci, token_file: "${CREDENTIALS_DIRECTORY}/pipeline", can: deploy}]
tls: {existingSecret: pod-certificate}
service: {annotations: {example.com/backend: https}}
ingress: {enabled: true, host: sync.example, className: edge, tlsSecret: edge-certificate, annotations: {example.com/backend: https}}
shards:
  - name: bank
    projects: [Payments]
    existingSecret: bank-tokens
    config:
      schedule: "@every 5m"
      platform: {notes: false}
      routes: [{into: acme/bank}]
  - name: "2"
    projects: [Storefront, Checkout]
persistence: {size: 5Gi, storageClass: fast}
imagePullSecrets: [{name: registry}]
env: [{name: TZ, value: Europe/Berlin}]
podAnnotations: {example.com/owner: security}
podLabels: {team: security}
nodeSelector: {kubernetes.io/os: linux}
tolerations: [{key: dedicated, operator: Exists}]
affinity:
  podAntiAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {team: security}}}
serviceMonitor: {enabled: true, labels: {release: prometheus}}
prometheusRule: {enabled: true, labels: {release: prometheus}}
networkPolicy:
  enabled: true
  from: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]
