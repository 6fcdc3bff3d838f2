# Lists every replica of the manager and of the gateway, for Prometheus.
apiVersion: v1
kind: Service
metadata:
  name: sluice-metrics
  namespace: sluice-system
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: sluice
  ports:
    - name: metrics
      port: 8443
      targetPort: metrics
      appProtocol: https
