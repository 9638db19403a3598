{{- $plane := .Values.controlPlane }}
{{- $version := $plane.distro.k8s.image.tag }}
{{- $mounts := list (dict "name" "data" "mountPath" "/data") (dict "name" "setup" "mountPath" "/setup") | toJson }}
{{- $env := list (dict "name" "ENDPOINT" "value" $plane.endpoint) | toJson }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .Release.Name }}
spec:
  serviceName: {{ .Release.Name }}
  selector:
    matchLabels: { app: vcluster, release: {{ .Release.Name }} }
  template:
    metadata:
      labels: { app: vcluster, release: {{ .Release.Name }} }
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 1
      affinity: {{ toJson $plane.statefulSet.scheduling.affinity }}
      volumes:
        - { name: data, emptyDir: {} }
        - { name: setup, configMap: { name: {{ .Release.Name }}-setup } }
        {{- range $plane.statefulSet.persistence.addVolumes }}
        - {{ toJson . }}
        {{- end }}
      initContainers:
        {{- range $plane.statefulSet.initContainers }}
        - {{ toJson . }}
        {{- end }}
        - name: certificates
          image: {{ .Values.standIn.kubeadmImage }}
          command: [sh, /setup/setup.sh, certificates]
          env: {{ $env }}
          volumeMounts: {{ $mounts }}
        - name: etcd
          restartPolicy: Always
          image: {{ .Values.standIn.etcdImage }}
          command: [/usr/local/bin/etcd, --data-dir=/data/etcd]
          volumeMounts: {{ $mounts }}
        - name: api-server
          restartPolicy: Always
          startupProbe:
            { httpGet: { scheme: HTTPS, port: 8443, path: /readyz }, periodSeconds: 1, failureThreshold: 300 }
          image: registry.k8s.io/kube-apiserver:{{ $version }}
          command:
            - /usr/local/bin/kube-apiserver
            # vCluster has a proxy of its own on this port, and the API server behind it.
            - --secure-port=8443
            - --etcd-servers=http://127.0.0.1:2379
            - --service-cluster-ip-range={{ .Values.networking.serviceCIDR }}
            - --endpoint-reconciler-type=none
            - --allow-privileged=true
            - --authorization-mode=Node,RBAC
            - --enable-admission-plugins=NodeRestriction
            - --enable-bootstrap-token-auth=true
            - --client-ca-file=/data/pki/ca.crt
            - --tls-cert-file=/data/pki/apiserver.crt
            - --tls-private-key-file=/data/pki/apiserver.key
            - --requestheader-client-ca-file=/data/pki/front-proxy-ca.crt
            - --service-account-key-file=/data/pki/sa.pub
            - --service-account-signing-key-file=/data/pki/sa.key
            {{- if not (contains "--service-account-issuer=" (toJson $plane.distro.k8s.apiServer.extraArgs)) }}
            - --service-account-issuer=https://kubernetes.default.svc.{{ .Values.networking.advanced.clusterDomain }}
            {{- end }}
            {{- range $plane.distro.k8s.apiServer.extraArgs }}
            - {{ toJson . }}
            {{- end }}
          volumeMounts: {{ $mounts }}
      containers:
        - name: controller-manager
          image: registry.k8s.io/kube-controller-manager:{{ $version }}
          command:
            - /usr/local/bin/kube-controller-manager
            - --kubeconfig=/data/controller-manager.conf
            - --leader-elect=false
            - --secure-port=0
            - --controllers=*,bootstrapsigner,tokencleaner
            - --allocate-node-cidrs=true
            - --cluster-cidr={{ .Values.networking.podCIDR }}
            - --service-cluster-ip-range={{ .Values.networking.serviceCIDR }}
            - --cloud-provider=external
            - --use-service-account-credentials=true
            - --root-ca-file=/data/pki/ca.crt
            - --cluster-signing-cert-file=/data/pki/ca.crt
            - --cluster-signing-key-file=/data/pki/ca.key
            - --service-account-private-key-file=/data/pki/sa.key
          volumeMounts: {{ $mounts }}
        - name: scheduler
          image: registry.k8s.io/kube-scheduler:{{ $version }}
          command:
            [/usr/local/bin/kube-scheduler, --kubeconfig=/data/scheduler.conf, --leader-elect=false, --secure-port=0]
          volumeMounts: {{ $mounts }}
        - name: setup
          image: {{ .Values.standIn.kubeadmImage }}
          command: [sh, /setup/setup.sh, cluster]
          env: {{ $env }}
          readinessProbe: { exec: { command: [test, -e, /data/ready] }, periodSeconds: 1, timeoutSeconds: 10 }
          volumeMounts: {{ $mounts }}
