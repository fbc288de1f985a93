# findingsync's configuration. docs/configuration.md leads to every key.
# Test your copy with `findingsync check`, and see what it would do with `findingsync plan`.
#
# ${NAME} is an environment variable. Every secret also has a *_file form, which
# can be rotated without a restart. Commented values are defaults or examples.

platform:
  url: https://pentest.example.com/api/v1
  auth_header: X-API-Key          # or Authorization, with auth_scheme: Bearer
  api_key: ${PLATFORM_API_KEY}    # or api_key_file: /run/secrets/platform
  # projects: [Storefront]        # names or ids; all if left out
  # import_since: 2026-01-01      # skip sessions last updated before this date
  # recheck: 15m                  # how often a session with unsettled findings is re-read
  # notes: false                  # keep a note per project that lists its tickets

# state: /var/lib/findingsync/state.db   # default: in $STATE_DIRECTORY, else beside this file
schedule: "@every 1m"             # or five cron fields
# stuck_after: 30m                # a connection is failing once due work has had no success for this long
listen: 127.0.0.1:9785            # health, metrics, the pages and the API; or off
# web:
#   password_file: /run/secrets/web   # the pages need one beyond loopback
#   tokens: [{name: shop-pipeline, token_file: /run/secrets/pipeline, can: [deploy]}]   # for the API
#   tls_cert_file: /etc/findingsync/tls.crt   # with both, the port serves HTTPS only
#   tls_key_file: /etc/findingsync/tls.key

# A connection is one credential and one rate limit. Delete those that you do not use.
trackers:
  jira:
    type: jira                    # Cloud or Data Center, detected
    url: https://acme.atlassian.net
    user: secbot@acme.example     # leave out for a Data Center access token
    token: ${JIRA_TOKEN}
    # For a service account with OAuth 2.0, client_id and client_secret replace user and token.
    # Who may settle a finding from its ticket: account ids, or user names on Data Center.
    # approvers: [5b10ac8d82e05b22cc7d4ef5]
    # previous_places: [OLD]      # their tickets are kept in step, but they get no new ones
    # token_expires: 2027-06-30   # warns before the token expires
  github:
    type: github
    token: ${GITHUB_TOKEN}
    # url: https://github.acme.example/api/v3   # for Enterprise Server
    # webhook_secret_file: /run/secrets/webhook # answers within seconds, at /hooks/github; see docs/webhooks.md
  # gitlab:                       # its routes file confidential issues, unless they say confidential: false
  #   type: gitlab
  #   url: https://gitlab.com
  #   token_file: /run/secrets/gitlab
  # gitea:
  #   type: gitea
  #   url: https://git.acme.example
  #   token_file: /run/secrets/gitea
  # boards:
  #   type: azure
  #   url: https://dev.azure.com/acme
  #   token_file: /run/secrets/azure

# For every route that does not say otherwise.
defaults:
  labels: [security]
  sla: {critical: 7, high: 30, medium: 90}   # days until a finding is due
  # hold: true                    # file nothing yet; see docs/import.md
  # max_new_per_day: 50
  # dedupe: similar               # which repeats share a ticket: similar | exact (equal titles) | false

# The first route that matches takes the finding, unless it says continue: true.
routes:
  - name: storefront
    match: {project: Storefront, address: "*.shop.example", min_severity: medium}
    tracker: github
    into: acme/storefront         # a public or internal repository needs allow_public: true

  # Takes every project whose metadata names a repository. It cannot leave acme/.
  - name: by-metadata
    tracker: github
    into: "acme/{{.Project.Metadata.repo}}"
    # evidence: summary           # leave proof and output out of the ticket

  - name: everything-else
    tracker: jira
    into: SEC
    # title: "[{{upper .Severity}}] {{.Title}}"
    # priority: {critical: Highest, high: High}
    # workflow:
    #   retest_on: [Ready for Retest]

# What closing a ticket sets off. A route can override each key.
retest:
  mode: request                   # off | request (a halted session, for a person to start) | run
  delay: 1h                       # time to deploy, to undo, and to gather closes into one session
  after: delay                    # deploy: first wait for `findingsync deployed HOST`, or for a pipeline's report
  deploy_timeout: 14d             # with deploy: when to go ahead anyway
  max_per_day: 10                 # sessions created, in either mode
  time_limit: 1h
  # targets: ["*.shop.example"]   # required by run: the hosts that may be attacked unattended
  # window: 22:00-06:00 Europe/Berlin

# accept_risk_max: 90d            # the longest that /accept-risk and /extend can last

# Who is told of new bugs, failed retests, decisions and deadlines; see docs/notifications.md.
# Types: slack, teams, email, ntfy, webhook. Try one with `findingsync notify test NAME`.
# notify: [{name: security, type: slack, url: "${SLACK_URL}", match: {min_severity: high}, digest: "0 9 * * mon"}]

# Secrets are taken out of evidence before it is stored or sent.
# redact:
#   patterns: ['acme_[0-9a-f]{32}']
