# shellcheck shell=bash
# Installs what the image lacks.

has() { command -v "$1" >/dev/null; }

# Ubuntu's server images have all of these, so apt, which is slow and locked at first boot, seldom runs.
install_tools() {
  local tool missing=()
  for tool in curl jq iptables; do has "$tool" || missing+=("$tool"); done
  ((${#missing[@]} > 0)) || return 0
  has apt-get || fail "the image lacks ${missing[*]}"
  retry "update apt's lists" apt-get -qq update
  retry "install ${missing[*]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq install "${missing[@]}"
}

# download NAME: leaves the checked file at $STATE/download.
download() {
  local url sha256
  read -r sha256 url < <(jq -r --arg name "$1" --arg cpu "$(uname -m)" \
    '.software[{x86_64: "amd64", aarch64: "arm64"}[$cpu] // $cpu][$name] // empty | "\(.sha256) \(.url)"' "$SETTINGS") ||
    fail "no $1 is pinned for $(uname -m)"
  say "installing $1"
  retry "download $1" curl -fsSL --connect-timeout 10 --speed-limit 1000 --speed-time 30 -o "$STATE/download" "$url"
  sha256sum --check --status <<<"$sha256  $STATE/download" || fail "the download of $1 does not have the checksum $sha256"
}

install_binary() {
  download "$1"
  install -m 755 "$STATE/download" "/usr/local/bin/$1"
}

install_archive() {
  download "$1"
  mkdir -p "$2"
  tar -xzf "$STATE/download" --no-same-owner --no-overwrite-dir -C "$2"
}

install_software() {
  local release
  release=v$(setting .kubernetesVersion).
  has containerd || install_archive containerd /usr/local
  has runc || install_binary runc
  [[ -x /opt/cni/bin/bridge ]] || install_archive cniPlugins /opt/cni/bin
  # Another minor version on the image could be newer than the control plane.
  [[ $(kubelet --version 2>&1) == *"$release"* ]] || install_binary kubelet
  [[ $(kubeadm version -o short 2>&1) == "$release"* ]] || install_binary kubeadm
  rm -f "$STATE/download"
}
