# A Service alone would balance connections. nginx balances the streams inside them.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: proxy
spec:
  replicas: 2
  selector:
    matchLabels: { app: linetrail-proxy }
  template:
    metadata:
      labels: { app: linetrail-proxy }
    spec:
      automountServiceAccountToken: false
      containers:
        - name: nginx
          image: nginx:1.28-alpine
          ports:
            - { name: grpc, containerPort: 50051 }
          resources:
            requests: { cpu: 100m, memory: 64Mi }
          readinessProbe:
            tcpSocket: { port: grpc }
          volumeMounts:
            - { name: config, mountPath: /etc/nginx, readOnly: true }
      volumes:
        - name: config
          configMap: { name: nginx }
---
apiVersion: v1
kind: Service
metadata:
  name: linetrail
spec:
  selector: { app: linetrail-proxy }
  ports:
    - { name: grpc, port: 50051, appProtocol: grpc }
