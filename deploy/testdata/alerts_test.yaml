rule_files: [../helm/findingsync/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: down
    interval: 1m
    input_series:
      - {series: 'up{job="findingsync",instance="a"}', values: 1x4 0x20}
      - {series: 'up{job="findingsync",instance="blip"}', values: 1x4 0x3 1x20}
      - {series: 'up{job="other",instance="a"}', values: 0x30}
    alert_rule_test:
      - {alertname: FindingsyncDown, eval_time: 14m}
      - alertname: FindingsyncDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, job: findingsync, instance: a}
            exp_annotations: &down {summary: findingsync cannot be scraped. Read its log.}
      # By now no target is left at all.
      - alertname: FindingsyncDown
        eval_time: 50m
        exp_alerts:
          - {exp_labels: {severity: critical, job: findingsync}, exp_annotations: *down}

  - name: restarting
    interval: 1m
    input_series:
      - {series: 'findingsync_start_timestamp_seconds{instance="loop"}', values: 0+60x10}
      - {series: 'findingsync_start_timestamp_seconds{instance="upgraded"}', values: 0x4 300x5}
    alert_rule_test:
      - alertname: FindingsyncRestarting
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, instance: loop}
            exp_annotations: {summary: findingsync keeps restarting. Read its log.}

  - name: stalled
    interval: 1m
    input_series:
      - {series: 'findingsync_start_timestamp_seconds{instance="well"}', values: 0x60}
      - {series: 'findingsync_last_cycle_timestamp_seconds{instance="well"}', values: 0+60x60}
      - {series: 'findingsync_start_timestamp_seconds{instance="stuck"}', values: 0x60}
      - {series: 'findingsync_last_cycle_timestamp_seconds{instance="stuck"}', values: 0+60x10 600x50}
      - {series: 'findingsync_start_timestamp_seconds{instance="first-cycle"}', values: _x30 1800x30}
      - {series: 'findingsync_last_cycle_timestamp_seconds{instance="first-cycle"}', values: _x30 0x30}
    alert_rule_test:
      - {alertname: FindingsyncStalled, eval_time: 40m}
      - alertname: FindingsyncStalled
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: critical, instance: stuck}
            exp_annotations: {summary: "No cycle has ended for 30 minutes. Read the log, then restart findingsync."}

  - name: state unreadable
    interval: 1m
    input_series:
      - {series: findingsync_state_readable, values: 1x9 0x10}
    alert_rule_test:
      - {alertname: FindingsyncStateUnreadable, eval_time: 12m}
      - alertname: FindingsyncStateUnreadable
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: The state file cannot be read. Run findingsync state verify.}

  - name: a rejected credential raises one alert, not two
    interval: 1m
    input_series:
      - {series: 'findingsync_connection_failing{connection="jira"}', values: 1x40}
      - {series: 'findingsync_credential_rejected{connection="jira"}', values: 1x40}
      - {series: 'findingsync_connection_failing{connection="hub"}', values: 1x40}
      - {series: 'findingsync_credential_rejected{connection="hub"}', values: 0x40}
    alert_rule_test:
      - {alertname: FindingsyncConnectionFailing, eval_time: 29m}
      - alertname: FindingsyncConnectionFailing
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, connection: hub}
            exp_annotations: {summary: Requests to hub have failed for 30 minutes. Run findingsync status.}
      - alertname: FindingsyncCredentialRejected
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, connection: jira}
            exp_annotations: {summary: jira rejects the credential. Replace it.}

  - name: credential expiring
    interval: 1m
    input_series:
      - {series: 'findingsync_credential_expiry_timestamp_seconds{connection="in-13-days"}', values: 1123200x20}
      - {series: 'findingsync_credential_expiry_timestamp_seconds{connection="in-15-days"}', values: 1296000x20}
    alert_rule_test:
      - alertname: FindingsyncCredentialExpiring
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, connection: in-13-days}
            exp_annotations: {summary: The credential for in-13-days has less than 14 days left. Replace it.}

  - name: attention growing old
    interval: 1m
    input_series:
      - {series: findingsync_attention_oldest_age_seconds, values: 85200+60x40 0x10}
    alert_rule_test:
      - {alertname: FindingsyncAttentionOld, eval_time: 30m}
      - alertname: FindingsyncAttentionOld
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: Something has needed a person for over a day. Run findingsync status.}
      - {alertname: FindingsyncAttentionOld, eval_time: 45m}

  - name: budget spent
    interval: 1m
    input_series:
      - {series: findingsync_retest_claims_over_budget, values: 0x9 3x70}
    alert_rule_test:
      - {alertname: FindingsyncRetestBudgetSpent, eval_time: 65m}
      - alertname: FindingsyncRetestBudgetSpent
        eval_time: 70m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Claims that wait for retest.max_per_day: 3."}

  - name: faults that last, and faults that pass
    interval: 1m
    input_series:
      - {series: findingsync_state_failing, values: 1x2 0x6 1x10}
      - {series: findingsync_reload_refused, values: 1x2 0x6 1x10}
      - {series: 'findingsync_connection_stuck{connection="hub"}', values: 1x2 0x6 1x10}
      - {series: 'findingsync_connection_stuck{connection="jira"}', values: 1x20}
      - {series: 'findingsync_credential_rejected{connection="jira"}', values: 1x20}
    alert_rule_test:
      - {alertname: FindingsyncStateFailing, eval_time: 14m}
      - {alertname: FindingsyncReloadRefused, eval_time: 14m}
      - {alertname: FindingsyncConnectionStuck, eval_time: 14m}
      - alertname: FindingsyncStateFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "Nothing is synced, because the disk is full or the state file is damaged. Run findingsync status."}
      - alertname: FindingsyncReloadRefused
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "The config was not reloaded, and the old one still holds. Run findingsync status."}
      - alertname: FindingsyncConnectionStuck
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, connection: hub}
            exp_annotations: {summary: Work on hub is due and not getting done. Run findingsync status.}

  - name: a channel that stays down, and one that comes back
    interval: 1m
    input_series:
      - {series: 'findingsync_channel_failing{channel="security"}', values: 1x40}
      - {series: 'findingsync_channel_failing{channel="siem"}', values: 1x20 0x20}
    alert_rule_test:
      - {alertname: FindingsyncChannelFailing, eval_time: 29m}
      - alertname: FindingsyncChannelFailing
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, channel: security}
            exp_annotations: {summary: Messages to security have failed for 30 minutes. Run findingsync status.}
