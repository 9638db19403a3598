# shellcheck shell=bash
# Does for a running machine what cloud-init does for a new one. `virtual-clusters join-command` appends a call of
# `put` for each file, then one of `start`.
set -euo pipefail

stop() {
  echo "virtual-clusters: $1" >&2
  exit 1
}

((EUID == 0)) || stop "run this as root"
readonly STATE=/var/lib/virtual-clusters
if [[ -e /etc/kubernetes/kubelet.conf ]]; then
  # Only a join of ours that failed half way may go on.
  [[ -e $STATE/tried && ! -e $STATE/joined ]] || stop "this machine is a node already. To join it anew, run kubeadm reset first"
else
  # What a join before a kubeadm reset left would skip every step.
  rm -f "$STATE"/{joined,registered,*Commands-*} /etc/virtual-clusters/node-name
fi

# put PATH MODE CONTENT
put() {
  install -D -m "$2" /dev/null "$1"
  printf %s "$3" >"$1"
}

start() {
  local unit=virtual-clusters-join.service since=$EPOCHSECONDS status=0
  echo "virtual-clusters: joining. To follow it: journalctl -fu $unit"
  systemctl --quiet enable "$unit"
  systemctl restart "$unit" 2>/dev/null || status=$?
  journalctl --sync
  journalctl --no-pager --output cat --since "@$since" --identifier join.sh
  return "$status"
}
