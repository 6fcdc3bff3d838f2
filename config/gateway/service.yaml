apiVersion: v1
kind: Service
metadata:
  name: sluice-gateway
  namespace: sluice-system
spec:
  selector:
    app.kubernetes.io/name: sluice
    app.kubernetes.io/component: gateway
  ports:
    - name: http
      port: 80
      targetPort: http
