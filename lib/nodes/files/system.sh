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
  local address port target units=(containerd.service)
  configure_containerd
  while read -r address port target; do
    printf 'ADDRESS=%s\nTARGET=%s\n' "$address" "$target" >"/etc/virtual-clusters/forward-$address:$port"
    units+=("virtual-clusters-forward@$address:$port.socket")
  done < <(setting '.forwards[] | "\(.address) \(.port) \(.target)"')
  # Hides the drop-in of kubeadm's package, which would start that package's kubelet.
  mkdir -p /etc/systemd/system/kubelet.service.d
  ln -sf /dev/null /etc/systemd/system/kubelet.service.d/10-kubeadm.conf
  systemctl --quiet enable kubelet.service "${units[@]}"
  systemctl restart "${units[@]}"
}
