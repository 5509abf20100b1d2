apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: linetrail
  # kube-prometheus-stack takes only the PodMonitors that bear its Helm release's name:
  # labels: { release: kube-prometheus-stack }
spec:
  selector:
    matchLabels: { app: linetrail }
  podMetricsEndpoints:
    - port: http
      authorization:
        credentials: { name: linetrail-token, key: token }
      relabelings: # the labels that the alerts and the query below rely on
        - { targetLabel: job, replacement: linetrail }
        - { targetLabel: instance, sourceLabels: [__meta_kubernetes_pod_name] }
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: linetrail
spec:
  scaleTargetRef: { kind: StatefulSet, name: linetrail }
  minReplicaCount: 2
  maxReplicaCount: 8 # as many as replicas.conf lists
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown:
          stabilizationWindowSeconds: 900 # a replica that goes interrupts its cameras
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus-operated.monitoring.svc:9090
        # The load in full replicas. Open streams stay on their replica, so keep room for new ones.
        query: sum(linetrail_active_streams{job="linetrail"} / linetrail_stream_capacity{job="linetrail"})
        threshold: "0.6"
        ignoreNullValues: "false" # or missing metrics pass for no load, and replicas are removed
