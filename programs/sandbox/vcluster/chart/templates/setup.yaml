{{- $plane := .Values.controlPlane }}
{{- $networking := .Values.networking }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-setup
data:
  setup.sh: {{ .Files.Get "files/setup.sh" | toJson }}
  kubeadm.yaml: |
    apiVersion: kubeadm.k8s.io/v1beta4
    kind: InitConfiguration
    localAPIEndpoint: { advertiseAddress: 192.0.2.1, bindPort: 8443 }
    nodeRegistration: { name: vcluster, criSocket: "unix:///none" }
    ---
    apiVersion: kubeadm.k8s.io/v1beta4
    kind: ClusterConfiguration
    kubernetesVersion: {{ $plane.distro.k8s.image.tag }}
    controlPlaneEndpoint: {{ $plane.endpoint }}
    certificatesDir: /data/pki
    apiServer:
      certSANs: {{ append $plane.proxy.extraSANs "127.0.0.1" | toJson }}
    networking:
      podSubnet: {{ $networking.podCIDR }}
      serviceSubnet: {{ $networking.serviceCIDR }}
      dnsDomain: {{ $networking.advanced.clusterDomain }}
    ---
    apiVersion: kubeproxy.config.k8s.io/v1alpha1
    kind: KubeProxyConfiguration
    # The table's size is the whole machine's.
    conntrack: { maxPerCore: 0 }
