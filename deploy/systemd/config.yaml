# A start for /etc/findingsync/config.yaml under systemd. Every key is described
# in /usr/share/doc/findingsync/configuration.md.

# Keep this line: by it, `sudo findingsync status` finds the running service.
state: /var/lib/findingsync/state.db
listen: 127.0.0.1:9785

platform:
  url: https://pentest.example.com/api/v1
  auth_header: X-API-Key
  # The service's copy of /etc/findingsync/credentials/platform.
  api_key_file: ${CREDENTIALS_DIRECTORY}/platform

trackers:
  main:
    type: jira                    # or github, gitlab, gitea, azure
    url: https://jira.example.com
    user: secbot@example.com      # Jira Cloud only
    token_file: ${CREDENTIALS_DIRECTORY}/tracker

routes:
  - tracker: main
    into: SEC
