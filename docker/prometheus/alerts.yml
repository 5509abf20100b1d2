groups:
- name: linetrail
  rules:
  - alert: LinetrailAbsent
    expr: absent(up{job="linetrail"})
    for: 2m
    labels:
      severity: critical
    annotations:
      summary: Prometheus has no linetrail target, so no other alert can fire
  - alert: LinetrailNotReady
    expr: up{job="linetrail"} == 0 or linetrail_ready == 0
    for: 2m
    labels:
      severity: critical
    annotations:
      summary: '{{ $labels.instance }} is down or fails its self-test'
  - alert: LinetrailCameraSilent
    expr: linetrail_camera_last_frame_age_seconds > 60
    for: 1m
    labels:
      severity: critical
    annotations:
      summary: No frame from camera {{ $labels.camera }} for over a minute
  - alert: LinetrailCameraFlapping
    expr: increase(linetrail_camera_reconnects_total[15m]) > 5 and ignoring (state) linetrail_camera_state{state="live"}
      == 1
    labels:
      severity: warning
    annotations:
      summary: Camera {{ $labels.camera }} keeps losing its connection
  - alert: LinetrailDroppingFrames
    expr: rate(linetrail_frames_dropped_total{camera!=""}[5m]) / rate(linetrail_frames_received_total[5m])
      > 0.1
    for: 5m
    labels:
      severity: warning
    annotations:
      summary: Camera {{ $labels.camera }} drops over a tenth of its frames; add cores or narrow its regions
  - alert: LinetrailDamagedVideo
    expr: rate(linetrail_damaged_packets_total{camera!=""}[5m]) > 0.1
    for: 5m
    labels:
      severity: warning
    annotations:
      summary: Camera {{ $labels.camera }} keeps sending damaged video; check its network
  - alert: LinetrailNearlyFull
    expr: linetrail_active_streams / linetrail_stream_capacity > 0.85
    for: 5m
    labels:
      severity: warning
    annotations:
      summary: '{{ $labels.instance }} is nearly out of room for streams'
  - alert: LinetrailWorkersRestarting
    expr: sum by (instance) (increase(linetrail_worker_restarts_total[15m])) > 2
    labels:
      severity: warning
    annotations:
      summary: Workers of {{ $labels.instance }} keep crashing or hanging
  - alert: LinetrailReloadRefused
    expr: linetrail_config_valid == 0
    labels:
      severity: warning
    annotations:
      summary: '{{ $labels.instance }} refused its new settings, and would not start with them'
  - alert: LinetrailPatternSeen
    expr: increase(linetrail_pattern_matches_total[5m]) > 0
    labels:
      severity: info
    annotations:
      summary: Camera {{ $labels.camera }} saw text that matches {{ $labels.pattern }}
  - alert: LinetrailStoreFailing
    expr: linetrail_store_up == 0
    for: 1m
    labels:
      severity: critical
    annotations:
      summary: '{{ $labels.instance }} cannot write to its store, so sightings wait in memory'
  - alert: LinetrailStoreBufferFilling
    expr: linetrail_store_buffer_ratio > 0.5
    labels:
      severity: critical
    annotations:
      summary: '{{ $labels.instance }} will soon lose pictures, and then sightings'
  - alert: LinetrailSightingsLost
    expr: increase(linetrail_sightings_lost_total[15m]) > 0
    labels:
      severity: critical
    annotations:
      summary: '{{ $labels.instance }} has lost sightings that it could not store'
  - alert: LinetrailStoreRewound
    expr: increase(linetrail_store_rewinds_total[15m]) > 0
    labels:
      severity: critical
    annotations:
      summary: The store of {{ $labels.instance }} was moved, deleted or put back to an older state
  - alert: LinetrailMessagesGivenUp
    expr: sum by (destination) (increase(linetrail_deliveries_total{outcome=~"refused|expired"}[15m])) > 0
    labels:
      severity: warning
    annotations:
      summary: Some notifications never reached {{ $labels.destination }}
  - alert: LinetrailDeliveryBehind
    expr: min_over_time(linetrail_delivery_backlog[5m]) > 0 and on (instance, destination) rate(linetrail_deliveries_total{outcome="failed"}[5m])
      > 0 or linetrail_delivery_backlog > 1000
    labels:
      severity: warning
    annotations:
      summary: Notifications for {{ $labels.destination }} are piling up
  - alert: LinetrailCameraUnplaced
    expr: min(linetrail_fleet_unplaced_cameras) > 0
    for: 1m
    labels:
      severity: critical
    annotations:
      summary: Some cameras run on no replica
  - alert: LinetrailTextUnread
    expr: rate(linetrail_unread_tracks_total{camera!=""}[10m]) / rate(linetrail_tracks_total[10m]) > 0.7
      and increase(linetrail_tracks_total[10m]) > 10
    for: 1m
    labels:
      severity: warning
    annotations:
      summary: Camera {{ $labels.camera }} cannot read most of its text; check its focus, light and language
