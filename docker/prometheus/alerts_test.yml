# For `promtool test rules`. Each alert is quiet at first, and fires once its fault has set in.
rule_files:
- alerts.yml
tests:
- interval: 1m
  input_series:
  - series: linetrail_ready{instance="a"}
    values: 1x9 0x10
  - series: linetrail_ready{instance="b"}
    values: 1x9 0 1x10
  alert_rule_test:
  - alertname: LinetrailNotReady
    eval_time: 9m
    exp_alerts: []
  - alertname: LinetrailNotReady
    eval_time: 20m
    exp_alerts:
    - exp_labels:
        severity: critical
        instance: a
      exp_annotations:
        summary: a is down or fails its self-test
- interval: 1m
  input_series:
  - series: linetrail_camera_last_frame_age_seconds{camera="gate"}
    values: 0x9 60+60x10
  - series: linetrail_camera_last_frame_age_seconds{camera="door"}
    values: '0x20'
  alert_rule_test:
  - alertname: LinetrailCameraSilent
    eval_time: 9m
    exp_alerts: []
  - alertname: LinetrailCameraSilent
    eval_time: 20m
    exp_alerts:
    - exp_labels:
        severity: critical
        camera: gate
      exp_annotations:
        summary: No frame from camera gate for over a minute
- interval: 1m
  input_series:
  - series: linetrail_camera_reconnects_total{camera="gate"}
    values: 0x9 1+1x10
  - series: linetrail_camera_state{camera="gate",state="live"}
    values: 1x20
  - series: linetrail_camera_reconnects_total{camera="door"}
    values: 0+6x20
  - series: linetrail_camera_state{camera="door",state="live"}
    values: '0x20'
  alert_rule_test:
  - alertname: LinetrailCameraFlapping
    eval_time: 9m
    exp_alerts: []
  - alertname: LinetrailCameraFlapping
    eval_time: 20m
    exp_alerts:
    - exp_labels:
        severity: warning
        camera: gate
      exp_annotations:
        summary: Camera gate keeps losing its connection
- interval: 1m
  input_series:
  - series: linetrail_frames_dropped_total{camera="gate"}
    values: 0+15x9 600+500x10
  - series: linetrail_frames_received_total{camera="gate"}
    values: 0+1500x20
  alert_rule_test:
  - alertname: LinetrailDroppingFrames
    eval_time: 9m
    exp_alerts: []
  - alertname: LinetrailDroppingFrames
    eval_time: 20m
    exp_alerts:
    - exp_labels:
        severity: warning
        camera: gate
      exp_annotations:
        summary: Camera gate drops over a tenth of its frames; add cores or narrow its regions
- interval: 1m
  input_series:
  - series: linetrail_active_streams{instance="a"}
    values: 4x9 7x10
  - series: linetrail_stream_capacity{instance="a"}
    values: 8x20
  alert_rule_test:
  - alertname: LinetrailNearlyFull
    eval_time: 9m
    exp_alerts: []
  - alertname: LinetrailNearlyFull
    eval_time: 20m
    exp_alerts:
    - exp_labels:
        severity: warning
        instance: a
      exp_annotations:
        summary: a is nearly out of room for streams
- interval: 1m
  input_series:
  - series: linetrail_worker_restarts_total{instance="a",reason="crash"}
    values: 0 1x8 2+1x10
  alert_rule_test:
  - alertname: LinetrailWorkersRestarting
    eval_time: 9m
    exp_alerts: []
  - alertname: LinetrailWorkersRestarting
    eval_time: 20m
    exp_alerts:
    - exp_labels:
        severity: warning
        instance: a
      exp_annotations:
        summary: Workers of a keep crashing or hanging
- interval: 1m
  input_series:
  - series: linetrail_config_valid{instance="a"}
    values: 1x9 0x10
  alert_rule_test:
  - alertname: LinetrailReloadRefused
    eval_time: 9m
    exp_alerts: []
  - alertname: LinetrailReloadRefused
    eval_time: 20m
    exp_alerts:
    - exp_labels:
        severity: warning
        instance: a
      exp_annotations:
        summary: a refused its new settings, and would not start with them
- interval: 1m
  input_series:
  - series: linetrail_pattern_matches_total{camera="gate",pattern="hazard"}
    values: 0x17 1x2
  alert_rule_test:
  - alertname: LinetrailPatternSeen
    eval_time: 9m
    exp_alerts: []
  - alertname: LinetrailPatternSeen
    eval_time: 20m
    exp_alerts:
    - exp_labels:
        severity: info
        camera: gate
        pattern: hazard
      exp_annotations:
        summary: Camera gate saw text that matches hazard
- interval: 1m
  input_series:
  - series: up{job="linetrail",instance="a"}
    values: 1x9 stale
  alert_rule_test:
  - alertname: LinetrailAbsent
    eval_time: 9m
    exp_alerts: []
  - alertname: LinetrailAbsent
    eval_time: 20m
    exp_alerts:
    - exp_labels:
        severity: critical
        job: linetrail
      exp_annotations:
        summary: Prometheus has no linetrail target, so no other alert can fire
- interval: 1m
  input_series:
  - series: linetrail_damaged_packets_total{camera="gate"}
    values: 0+1x9 60+60x10
  alert_rule_test:
  - alertname: LinetrailDamagedVideo
    eval_time: 9m
    exp_alerts: []
  - alertname: LinetrailDamagedVideo
    eval_time: 20m
    exp_alerts:
    - exp_labels:
        severity: warning
        camera: gate
      exp_annotations:
        summary: Camera gate keeps sending damaged video; check its network
- interval: 1m
  input_series:
  - series: linetrail_store_up{instance="a"}
    values: 1x9 0x10
  - series: linetrail_store_up{instance="b"}
    values: 1x9 0 1x10
  alert_rule_test:
  - alertname: LinetrailStoreFailing
    eval_time: 9m
    exp_alerts: []
  - alertname: LinetrailStoreFailing
    eval_time: 20m
    exp_alerts:
    - exp_labels:
        severity: critical
        instance: a
      exp_annotations:
        summary: a cannot write to its store, so sightings wait in memory
- interval: 1m
  input_series:
  - series: linetrail_store_buffer_ratio{instance="a"}
    values: 0x9 0.1+0.05x10
  alert_rule_test:
  - alertname: LinetrailStoreBufferFilling
    eval_time: 9m
    exp_alerts: []
  - alertname: LinetrailStoreBufferFilling
    eval_time: 20m
    exp_alerts:
    - exp_labels:
        severity: critical
        instance: a
      exp_annotations:
        summary: a will soon lose pictures, and then sightings
- interval: 1m
  input_series:
  - series: linetrail_sightings_lost_total{instance="a"}
    values: 0x9 3x10
  alert_rule_test:
  - alertname: LinetrailSightingsLost
    eval_time: 9m
    exp_alerts: []
  - alertname: LinetrailSightingsLost
    eval_time: 20m
    exp_alerts:
    - exp_labels:
        severity: critical
        instance: a
      exp_annotations:
        summary: a has lost sightings that it could not store
- interval: 1m
  input_series:
  - series: linetrail_store_rewinds_total{instance="a"}
    values: 0x9 1x10
  alert_rule_test:
  - alertname: LinetrailStoreRewound
    eval_time: 9m
    exp_alerts: []
  - alertname: LinetrailStoreRewound
    eval_time: 20m
    exp_alerts:
    - exp_labels:
        severity: critical
        instance: a
      exp_annotations:
        summary: The store of a was moved, deleted or put back to an older state
- interval: 1m
  input_series:
  - series: linetrail_deliveries_total{destination="hook",outcome="refused"}
    values: 0x9 1x10
  - series: linetrail_deliveries_total{destination="hook",outcome="sent"}
    values: 0+1x20
  alert_rule_test:
  - alertname: LinetrailMessagesGivenUp
    eval_time: 9m
    exp_alerts: []
  - alertname: LinetrailMessagesGivenUp
    eval_time: 20m
    exp_alerts:
    - exp_labels:
        severity: warning
        destination: hook
      exp_annotations:
        summary: Some notifications never reached hook
- interval: 1m
  input_series:
  - series: linetrail_delivery_backlog{destination="mqtt"}
    values: 0x9 4x10
  - series: linetrail_deliveries_total{destination="mqtt",outcome="failed"}
    values: 0x9 2+2x10
  - series: linetrail_delivery_backlog{destination="busy"}
    values: 1x20
  - series: linetrail_deliveries_total{destination="busy",outcome="failed"}
    values: '0x20'
  alert_rule_test:
  - alertname: LinetrailDeliveryBehind
    eval_time: 9m
    exp_alerts: []
  - alertname: LinetrailDeliveryBehind
    eval_time: 20m
    exp_alerts:
    - exp_labels:
        severity: warning
        destination: mqtt
      exp_annotations:
        summary: Notifications for mqtt are piling up
- interval: 1m
  input_series:
  - series: linetrail_fleet_unplaced_cameras{instance="a"}
    values: 0x9 1x10
  alert_rule_test:
  - alertname: LinetrailCameraUnplaced
    eval_time: 9m
    exp_alerts: []
  - alertname: LinetrailCameraUnplaced
    eval_time: 20m
    exp_alerts:
    - exp_labels:
        severity: critical
      exp_annotations:
        summary: Some cameras run on no replica
- interval: 1m
  input_series:
  - series: linetrail_tracks_total{camera="gate"}
    values: 0+5x20
  - series: linetrail_unread_tracks_total{camera="gate"}
    values: 0x9 5+5x10
  - series: linetrail_tracks_total{camera="door"}
    values: 0+5x20
  - series: linetrail_unread_tracks_total{camera="door"}
    values: 0+1x20
  alert_rule_test:
  - alertname: LinetrailTextUnread
    eval_time: 9m
    exp_alerts: []
  - alertname: LinetrailTextUnread
    eval_time: 20m
    exp_alerts:
    - exp_labels:
        severity: warning
        camera: gate
      exp_annotations:
        summary: Camera gate cannot read most of its text; check its focus, light and language
