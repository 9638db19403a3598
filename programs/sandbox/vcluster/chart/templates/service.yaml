apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
spec:
  selector: { app: vcluster, release: {{ .Release.Name }} }
  ports:
    - { name: https, port: 443, targetPort: 8443 }
