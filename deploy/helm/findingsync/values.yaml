# Required: the image that you built from deploy/Containerfile and pushed.
image:
  repository: ""
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Required: a Secret of yours. Each of its keys is the file
# ${CREDENTIALS_DIRECTORY}/KEY, and a change to it needs no restart.
existingSecret: ""

# Required: findingsync's config, without state and listen, which the chart sets.
# It goes into a ConfigMap, so name secrets by file.
config: {}
#  platform:
#    url: https://pentest.example.com/api/v1
#    auth_header: X-API-Key
#    api_key_file: ${CREDENTIALS_DIRECTORY}/platform
#  web:
#    password_file: ${CREDENTIALS_DIRECTORY}/web    # without it there are no pages
#    tokens:                                        # without any there is no API
#      - {name: shop-pipeline, token_file: "${CREDENTIALS_DIRECTORY}/pipeline", can: [deploy]}
#  trackers:
#    github: {type: github, token_file: "${CREDENTIALS_DIRECTORY}/github"}
#  routes:
#    - into: acme/security

# One StatefulSet and volume for each group of projects. With none, one takes them all.
shards: []
#  - name: shop
#    projects: [Storefront, Checkout]
#  - name: bank
#    projects: [Payments]
#    existingSecret: bank-tokens     # instead of the one above
#    config: {schedule: "@every 5m"} # merged over the one above; a list replaces a list

# A Secret of type kubernetes.io/tls. With it the pods serve only HTTPS, and a renewal needs no restart.
tls:
  existingSecret: ""

# Each shard has a Service for the API, named like its StatefulSet with -api at the end.
service:
  annotations: {}

# Never exposes the pages or the metrics.
ingress:
  enabled: false
  paths: [/api/] # or /hooks/ for the trackers' webhooks, or both
  # The shard "main", or the only process, is at this host. Any other shard is at NAME.HOST.
  host: ""
  className: ""
  tlsSecret: "" # for those hosts; without it, the controller's own certificate
  # If the pods serve HTTPS, tell the controller so, here or on the Service.
  annotations: {}

# Kubernetes lets neither change after the install.
persistence:
  size: 2Gi
  storageClass: "" # the cluster's default

resources:
  requests: {cpu: 50m, memory: 128Mi}
  limits: {memory: 512Mi}

# Such as HTTPS_PROXY, or values for the config's ${NAME}.
env: []
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}

# Set runAsUser, runAsGroup and fsGroup to null where the cluster assigns them.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532 # makes the volume writable and the Secret readable
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}

# These two need the Prometheus Operator.
serviceMonitor:
  enabled: false
  interval: 60s
  # For pods that serve HTTPS. A scrape sends no credential and goes to a pod's address, so the
  # certificate is not verified unless you give ca and serverName here.
  tlsConfig: {}
  labels: {}
# The rules watch every findingsync that Prometheus scrapes, so enable them in one release.
prometheusRule:
  enabled: false
  labels: {}

networkPolicy:
  enabled: false
  # The peers that may reach port 9785, such as Prometheus, the ingress controller and
  # CI runners in the cluster. With none, nobody may.
  from: []
  # DNS and HTTPS. Add a proxy's or a tracker's other port, and a mail server's.
  egress:
    - ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
        - {port: 443, protocol: TCP}
