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

fetch() { curl -fsSL --proto-redir "$1" --connect-timeout 10 --speed-limit 1000 --speed-time 30 -o "$2" "$3"; }

# download NAME: leaves the checked file at $STATE/download.
download() {
  local url sha256 published
  { read -r url && read -r sha256 && read -r published; } < <(jq -r --arg name "$1" --arg cpu "$(uname -m)" \
    '.software[{x86_64: "amd64", aarch64: "arm64"}[$cpu] // $cpu][$name] // empty | .url, .sha256, .checksumUrl' "$SETTINGS") ||
    fail "there is no checksum of $1 for $(uname -m)"
  say "installing $1"
  if [[ $sha256 == null ]]; then
    retry "download the checksum of $1" fetch =https "$STATE/download" "$published"
    # Kubernetes publishes the checksum alone. The others add the file's name, and runc lists many in a signed text.
    sha256=$(grep -m 1 -xE "[0-9a-f]{64}( +${url##*/})?" "$STATE/download") || fail "$published has no checksum of $1"
    sha256=${sha256:0:64}
  fi
  retry "download $1" fetch =https,http "$STATE/download" "$url"
  sha256sum --check --status <<<"$sha256  $STATE/download" || fail "the download of $1 does not have the checksum $sha256"
}

install_binary() {
  local path=/usr/local/bin/$1
  download "$1"
  # This folder comes first in PATH, and containerd's guide puts runc there.
  [[ ! -e /usr/local/sbin/$1 ]] || path=/usr/local/sbin/$1
  install -m 755 "$STATE/download" "$path"
}

# install_archive NAME [FOLDER]
install_archive() {
  local folder=${2:-/usr/local}
  download "$1"
  mkdir -p "$folder"
  tar -xzf "$STATE/download" --no-same-owner --no-overwrite-dir -C "$folder"
}

# fits WANTED OLDEST COMMAND...: whether the command prints a version that is or begins with WANTED, and is not below
# OLDEST. Either may be empty.
fits() {
  local wanted=$1 oldest=$2
  shift 2
  has "$1" || return
  [[ $wanted$oldest ]] || return 0
  [[ $("$@" 2>&1) =~ [0-9]+\.[0-9]+\.[0-9]+ && ${BASH_REMATCH[0]}. == "${wanted:+$wanted.}"* ]] &&
    printf '%s\n' "$oldest" "${BASH_REMATCH[0]}" | sort -CV
}

# provide INSTALLER WANTED OLDEST COMMAND...: installs the command's program unless the image's fits.
provide() {
  ! fits "${@:2}" || return 0
  "$1" "$4"
  fits "${@:2}" || fail "$(command -v "$4") is not version ${2:-$3 or later}, even after it was installed"
}

install_software() {
  local kubernetes
  kubernetes=$(setting .kubernetesVersion)
  provide install_archive "$(setting '.containerdVersion // ""')" "$(setting .oldestContainerd)" containerd --version
  provide install_binary "$(setting '.runcVersion // ""')" "" runc --version
  [[ -x /opt/cni/bin/bridge ]] || install_archive cniPlugins /opt/cni/bin
  provide install_binary "$kubernetes" "" kubelet --version
  provide install_binary "$kubernetes" "" kubeadm version -o short
  rm -f "$STATE/download"
}
