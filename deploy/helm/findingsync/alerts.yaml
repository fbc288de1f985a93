# Prometheus alert rules: load this file by rule_files, or let the chart make a
# PrometheusRule of it. docs/operations.md says what to do about each.
groups:
  - name: findingsync
    rules:
      - alert: FindingsyncDown
        expr: up{job="findingsync"} == 0 or absent(up{job="findingsync"})
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: findingsync cannot be scraped. Read its log.

      - alert: FindingsyncRestarting
        expr: changes(findingsync_start_timestamp_seconds[1h]) > 4
        labels: {severity: warning}
        annotations:
          summary: findingsync keeps restarting. Read its log.

      - alert: FindingsyncStalled
        expr: time() - findingsync_last_cycle_timestamp_seconds > 1800 and time() - findingsync_start_timestamp_seconds > 1800
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No cycle has ended for 30 minutes. Read the log, then restart findingsync.

      - alert: FindingsyncStateUnreadable
        expr: findingsync_state_readable == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The state file cannot be read. Run findingsync state verify.

      - alert: FindingsyncStateFailing
        expr: findingsync_state_failing == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Nothing is synced, because the disk is full or the state file is damaged. Run findingsync status.

      - alert: FindingsyncReloadRefused
        expr: findingsync_reload_refused == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The config was not reloaded, and the old one still holds. Run findingsync status.

      - alert: FindingsyncConnectionStuck
        expr: findingsync_connection_stuck == 1 unless findingsync_credential_rejected == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Work on {{ $labels.connection }} is due and not getting done. Run findingsync status."

      - alert: FindingsyncConnectionFailing
        expr: findingsync_connection_failing == 1 unless findingsync_credential_rejected == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Requests to {{ $labels.connection }} have failed for 30 minutes. Run findingsync status."

      - alert: FindingsyncCredentialRejected
        expr: findingsync_credential_rejected == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.connection }} rejects the credential. Replace it."

      - alert: FindingsyncCredentialExpiring
        expr: findingsync_credential_expiry_timestamp_seconds - time() < 14 * 86400
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The credential for {{ $labels.connection }} has less than 14 days left. Replace it."

      - alert: FindingsyncChannelFailing
        expr: findingsync_channel_failing == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Messages to {{ $labels.channel }} have failed for 30 minutes. Run findingsync status."

      - alert: FindingsyncAttentionOld
        expr: findingsync_attention_oldest_age_seconds > 86400
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Something has needed a person for over a day. Run findingsync status.

      - alert: FindingsyncRetestBudgetSpent
        expr: findingsync_retest_claims_over_budget > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Claims that wait for retest.max_per_day: {{ $value }}."
