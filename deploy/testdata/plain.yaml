image: {repository: registry.example/findingsync, tag: 1.2.3}
existingSecret: tokens
config:
  platform:
    url: http://127.0.0.1:1/api/v1
    auth_header: X-API-Key
    api_key_file: ${CREDENTIALS_DIRECTORY}/platform
    import_since: 2026-01-01
    notes: true
  web:
    password_file: ${CREDENTIALS_DIRECTORY}/web
  trackers:
    hub:
      type: github
      url: http://127.0.0.1:1
      token_file: ${CREDENTIALS_DIRECTORY}/tracker
      writes_per_hour: 1000000
  routes:
    - into: acme/security
      title: "[{{upper .Severity}}] {{.Title}}"
  retest:
    mode: off # which Helm reads as false
