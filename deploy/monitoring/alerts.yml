# Prometheus alert rules. The first one expects the scrape job to be named mcpgate.
groups:
  - name: mcpgate
    rules:
      - alert: McpgateDown
        expr: up{job="mcpgate"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The gateway {{ $labels.instance }} cannot be scraped.
      - alert: McpgateStoreFailing
        expr: mcpgate_store_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The store cannot be written, so every call is refused.
      - alert: McpgateStoreFaults
        expr: increase(mcpgate_store_faults_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Writes to the store have failed. Check its disk.
      - alert: McpgateStoreStalled
        expr: mcpgate_store_write_delay_seconds > 8
        labels: {severity: critical}
        annotations:
          summary: A write to the store has stalled, so every call is refused. Check its disk.
      - alert: McpgatePoliciesDiffer
        expr: max by (job) (mcpgate_policies) > 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The replicas run different policies. Give each the same file, and reload it.
      - alert: McpgateReloadRejected
        expr: mcpgate_reload_ok == 0
        labels: {severity: critical}
        annotations:
          summary: The gateway {{ $labels.instance }} rejected its config, and still runs the old policy.
      - alert: McpgateNoLeader
        expr: max by (job) (mcpgate_leader) == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: No scraped replica leads, so sinks, notifications and checkpoints may have stopped.
      - alert: McpgateServerDown
        expr: mcpgate_server_up == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The MCP server {{ $labels.server }} is failing.
      - alert: McpgateOutcomeUnknown
        expr: increase(mcpgate_results_total{outcome="unknown"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: A call of {{ $labels.tool }} on {{ $labels.server }} was cut off, and may have run.
      - alert: McpgateAsksUnanswered
        # Each replica sees all open asks, and only the answers given through itself.
        expr: max by (job) (mcpgate_open_asks) > 0 and sum by (job) (increase(mcpgate_ask_answer_seconds_count[30m])) == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Calls await approval, and nobody has answered one for 30 minutes.
      - alert: McpgateManyDenials
        expr: sum by (server) (increase(mcpgate_calls_total{decision="deny"}[10m])) > 50
        labels: {severity: warning}
        annotations:
          summary: Many calls to {{ $labels.server }} are being denied.
      - alert: McpgateManyBadKeys
        expr: sum by (job) (increase(mcpgate_refusals_total{kind="unauthenticated"}[10m])) > 100
        labels: {severity: warning}
        annotations:
          summary: Many requests come without a valid key.
      - alert: McpgateCheckerDown
        expr: mcpgate_checker_up == 0 and increase(mcpgate_check_failures_total[15m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The checker {{ $labels.checker }} gives no valid answers, so its calls ask and its results are withheld.
      - alert: McpgateBundleStale
        expr: mcpgate_bundle_up == 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The bundle {{ $labels.bundle }} cannot be refreshed. Its last good version stays in force.
      - alert: McpgateSinkDown
        expr: mcpgate_sink_up == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The sink {{ $labels.sink }} cannot deliver. Its events wait in the log.
      - alert: McpgateSinkBehind
        expr: mcpgate_sink_lag_events > 100000
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The sink {{ $labels.sink }} does not keep up.
      - alert: McpgateSinkRejections
        expr: increase(mcpgate_sink_rejected_events_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: The receiver of {{ $labels.sink }} refused events. They are still in the log.
      - alert: McpgateNotificationsDropped
        expr: increase(mcpgate_notifications_dropped_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: The notifier {{ $labels.notifier }} gave up on a notification.
      - alert: McpgateBuffersNearlyFull
        expr: mcpgate_buffered_bytes / mcpgate_buffered_limit_bytes > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Large messages are about to be refused. See limits.buffered_bytes.
