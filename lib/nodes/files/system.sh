# shellcheck shell=bash
# Sets up what a kubelet needs, so that it also holds after a reboot.

prepare_kernel() {
  mkdir -p /etc/modules-load.d /etc/sysctl.d
  printf '%s\n' overlay br_netfilter >/etc/modules-load.d/kubernetes.conf
  modprobe -a overlay br_netfilter
  printf '%s = 1\n' net.ipv4.ip_forward net.bridge.bridge-nf-call-ip{,6}tables >/etc/sysctl.d/90-kubernetes.conf
  sysctl -q -e -p /etc/sysctl.d/90-kubernetes.conf
}

configure_containerd() {
  local runtime=runc
  ! has nvidia-container-runtime || runtime=nvidia-container-runtime
  mkdir -p /etc/containerd/conf.d
  [[ ! -e /etc/containerd/config.toml || -e $STATE/containerd.toml.before ]] ||
    cp /etc/containerd/config.toml "$STATE/containerd.toml.before"
  # Version 2 is the one that both containerd 1 and 2 read. A JSON string is a TOML string.
  cat >/etc/containerd/config.toml <<TOML
version = 2
imports = ["/etc/containerd/conf.d/*.toml"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = $(jq .pauseImage "$SETTINGS")
registry.config_path = "/etc/containerd/certs.d"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = { SystemdCgroup = true, BinaryName = "$(command -v "$runtime")" }
TOML
}

start_services() {
  local forwards
  configure_containerd
  # The kubelet logs an error each second that this is missing.
  mkdir -p /etc/kubernetes/manifests
  cp containerd.service kubelet.service /etc/systemd/system/
  # Hides the drop-in of kubeadm's package, which would start that package's kubelet.
  mkdir -p /etc/systemd/system/kubelet.service.d
  ln -sf /dev/null /etc/systemd/system/kubelet.service.d/10-kubeadm.conf
  systemctl --quiet enable containerd.service kubelet.service
  systemctl restart containerd.service
  mapfile -t forwards < <(setting '.forwards[]')
  ./forward.sh "${forwards[@]}"
}
