# Alert rules for Icebridge. The thresholds are starting points.
# Every worker reports the same figures about topics, so those are joined with max, never with sum.
groups:
  - name: icebridge
    rules:
      - alert: IcebridgeWorkerDown
        expr: up{job="icebridge"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: The worker {{ $labels.instance }} cannot be scraped.
          remedy: >-
            Start it again and read its log. If it runs, check the token that Prometheus sends.

      - alert: IcebridgeNoWorkers
        expr: absent(up{job="icebridge"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Prometheus knows of no worker, so every other alert is silent.
          remedy: Start the workers, and scrape them in a job named icebridge.

      - alert: IcebridgeTableDiffers
        expr: max by (topic) (icebridge_alarm{alarm="table-differs"}) > 0
        labels: { severity: critical }
        annotations:
          summary: The log and the table of {{ $labels.topic }} disagree.
          remedy: >-
            Run "icebridge verify {{ $labels.topic }}", and restore the files or rows that it
            names.

      - alert: IcebridgeTopicAlarm
        expr: max by (topic, alarm) (icebridge_alarm{alarm!="table-differs"}) > 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: >-
            {{ $labels.topic }} has the alarm {{ $labels.alarm }}.
          remedy: >-
            Run "icebridge status {{ $labels.topic }}", which gives the cause and what to do.

      - alert: IcebridgeTableStale
        expr: >-
          max by (topic) (icebridge_table_freshness_seconds) > 2 * max by (topic)
          (icebridge_freshness_objective_seconds)
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: The table of {{ $labels.topic }} is behind by more than twice its objective.
          remedy: >-
            Check that a compactor runs and that the catalog and the Schema Registry answer. Add
            compactors, or raise freshness.objective.ms.

      - alert: IcebridgeConsumerLagging
        expr: max by (topic, group) (icebridge_consumer_lag_seconds) > 900
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: >-
            The group {{ $labels.group }} is over 15 minutes behind on {{ $labels.topic }}.
          remedy: >-
            Start or add consumers before retention takes what they have not read. Delete the
            group if it is no longer used.

      - alert: IcebridgeMirrorFallingBehind
        expr: >-
          max by (topic) (icebridge_mirror_lag_records) > 10000 and max by (topic)
          (deriv(icebridge_mirror_lag_records[15m])) >= 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The mirror of {{ $labels.topic }} is behind and not catching up.
          remedy: >-
            Check that Kafka and the object store answer, and that the mirror's connector runs.
            Add workers with the tasks role, or mirror fewer topics at once.

      - alert: IcebridgeCutoverStuck
        expr: max by (topic) (icebridge_topic_phase{phase="cutover"}) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: >-
            {{ $labels.topic }} has been in its cutover for 5 minutes, and its producers may be
            held.
          remedy: >-
            Run "icebridge status {{ $labels.topic }}". A cutover needs Kafka, the database and
            every live worker to answer.

      - alert: IcebridgeDeadLetters
        expr: max by (topic) (increase(icebridge_dead_letters_total[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: Records of {{ $labels.topic }} could not be decoded into columns.
          remedy: >-
            Look at the dead letters on the topic's page in /ui, and fix the producer or its
            schema. Consumers still get the records.

      - alert: IcebridgeChecksFailing
        expr: max by (topic) (increase(icebridge_failed_checks_total[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: Rows of {{ $labels.topic }} fail their data checks.
          remedy: Query the table for the flagged rows, and fix the producer or the check.

      - alert: IcebridgeObjectStoreFailing
        expr: >-
          sum by (store)
          (rate(icebridge_object_store_requests_total{outcome=~"failed|unanswered"}[5m])) / sum
          by (store) (rate(icebridge_object_store_requests_total[5m])) > 0.05
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Over 5% of the requests to the store {{ $labels.store }} fail.
          remedy: >-
            Read a worker's log for the store's error. Check its credentials, its request limits
            and the network.

      - alert: IcebridgeProduceSlow
        expr: >-
          histogram_quantile(0.99, sum by (path, le)
          (rate(icebridge_request_duration_seconds_bucket{api="produce"}[5m]))) > 2.5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: One in 100 produces on the {{ $labels.path }} path takes over 2.5 seconds.
          remedy: >-
            On the classic path, look at Kafka. On the diskless path, look at the latency of the
            object store and the database, and at the workers' CPU.

      - alert: IcebridgeTasksFailed
        expr: max(icebridge_connector_tasks{state="FAILED"}) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Connector tasks have failed.
          remedy: >-
            Read the trace on the connectors page in /ui, remove its cause, and restart the task.

      - alert: IcebridgeMonitorBlind
        expr: max by (instance) (icebridge_monitor_problems) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: >-
            {{ $labels.instance }} cannot gather some figures, so other alerts may stay silent.
          remedy: Open /ui on that worker, which names what does not answer.
