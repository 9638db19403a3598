#!/bin/bash
# Makes this machine a node. systemd runs it at every boot until it has succeeded, so each step may run again.
# Values come from the settings file. What differs between EC2 and other machines is in platform.sh, which defines
# identify, read_credential, prepare_images, forget_credential and give_up.
set -euo pipefail
shopt -s inherit_errexit

readonly SETTINGS=/etc/virtual-clusters/node.json
readonly STATE=/var/lib/virtual-clusters
# In memory and for root only: the token passes through it.
readonly WORK=/run/virtual-clusters
reason="a step failed: see the lines above"
# Seconds from the start. It holds until jq is there to read the settings.
deadline=600

cd "$(dirname "$0")"
# shellcheck source=ec2.sh
source platform.sh
# shellcheck source=software.sh
source software.sh
# shellcheck source=system.sh
source system.sh

say() { echo "virtual-clusters: $*"; }

setting() { jq -r "$1" "$SETTINGS"; }

fail() {
  reason=$1
  exit 1
}

on_exit() {
  (($? == 0)) && return
  # A shutdown is no failure: the next boot goes on from here.
  [[ $(systemctl is-system-running) == stopping ]] && return
  say "cannot join: $reason"
  give_up
}

# retry WHAT COMMAND...: repeats a command until the deadline. errexit is off in it, so its steps are chained.
retry() {
  local what=$1 pause=1 error
  shift
  until "$@" 2>"$WORK/error"; do
    error=$(grep . "$WORK/error" | tail -n 8 | tr '\n' ' ' || true)
    ((SECONDS < deadline)) || fail "could not $what: $error"
    say "waiting to $what: $error"
    sleep "$pause"
    ((pause >= 8)) || pause=$((pause * 2))
  done
}

# Runs each of the user's commands once, so that one of them may reboot the machine.
run_commands() {
  local list=$1 index=0 command commands
  mapfile -d '' commands < <(jq -j --arg list "$list" '.[$list][]? | ., "\u0000"' "$SETTINGS")
  for command in "${commands[@]}"; do
    if [[ ! -e $STATE/$list-$index ]]; then
      (cd / && HOME=/root bash -eo pipefail -c "$command" && touch "$STATE/$list-$index") </dev/null ||
        fail "${list}[$index] ended with status $?"
    fi
    index=$((index + 1))
  done
}

# Reads the credential anew at each try, since a token may expire while the control plane is away.
# The request proves the endpoint's certificate, then the token, then that the cluster is set up for joining.
reach_api() {
  read_credential >"$WORK/credential" &&
    jq -er .caCertificate "$WORK/credential" >"$WORK/ca.crt" &&
    jq -er '"Authorization: Bearer " + .token' "$WORK/credential" >"$WORK/header" &&
    curl -fsS --max-time 10 --cacert "$WORK/ca.crt" --header "@$WORK/header" -o /dev/null \
      "$(setting .server)/api/v1/namespaces/kube-system/configmaps/kubelet-config" 2>&1 | sed -n 1p >&2
}

write_kubeadm_files() {
  # Pods cannot reach systemd-resolved's stub, and CoreDNS would take its address for its own and loop.
  local resolver=/run/systemd/resolve/resolv.conf
  [[ -e $resolver ]] || resolver=/etc/resolv.conf
  mkdir -p "$WORK/patches"
  jq --slurpfile settings "$SETTINGS" '{
    apiVersion: "v1", kind: "Config", "current-context": "join",
    clusters: [{name: "join", cluster: {
      server: $settings[0].server, "certificate-authority-data": (.caCertificate | @base64)}}],
    users: [{name: "join", user: {token}}],
    contexts: [{name: "join", context: {cluster: "join", user: "join"}}]
  }' "$WORK/credential" >"$WORK/discovery.json" &&
    jq --argjson cpus "$(nproc)" --argjson kibibytes "$(awk '/^MemTotal/ {print $2}' /proc/meminfo)" \
      --from-file reserve.jq "$SETTINGS" >"$WORK/reserved" &&
    jq --slurpfile node "$WORK/identity" --slurpfile reserved "$WORK/reserved" --arg resolver "$resolver" \
      '{resolvConf: $resolver} + $reserved[0] * .kubelet + $node[0].kubelet' "$SETTINGS" \
      >"$WORK/patches/kubeletconfiguration+merge.json" &&
    jq --slurpfile node "$WORK/identity" --arg work "$WORK" '{
      apiVersion: "kubeadm.k8s.io/v1beta4", kind: "JoinConfiguration",
      discovery: {file: {kubeConfigPath: "\($work)/discovery.json"}},
      patches: {directory: "\($work)/patches"},
      timeouts: {discovery: "30s", kubeletHealthCheck: "2m", tlsBootstrap: "2m"},
      nodeRegistration: {
        name: $node[0].name, taints, criSocket: "unix:///run/containerd/containerd.sock",
        kubeletExtraArgs: ($node[0].flags + .kubeletFlags + {
          "node-labels": ($node[0].labels + .labels | to_entries | map("\(.key)=\(.value)") | join(","))
        } | to_entries | map({name: .key, value}))
      }
    }' "$SETTINGS" >"$WORK/join.json"
}

join_cluster() {
  reach_api && write_kubeadm_files || return
  # kubeadm does not start over the files of a try that failed.
  [[ ! -e $STATE/tried ]] || kubeadm reset --force --cri-socket unix:///run/containerd/containerd.sock >/dev/null 2>&1
  touch "$STATE/tried"
  kubeadm join --config "$WORK/join.json" >/dev/null
}

trap on_exit EXIT
# Bash runs this once the command under way has ended.
trap 'exit 0' TERM

[[ ! -e /etc/kubernetes/kubelet.conf || -e $STATE/tried ]] ||
  fail "this machine is a node of a cluster already. Run kubeadm reset first"
install_tools
deadline=$(setting .joinTimeoutSeconds)

if [[ ! -e $STATE/registered ]]; then
  retry "identify this machine" identify
  run_commands preInstallCommands
  install_software
  prepare_kernel
  start_services
  run_commands preJoinCommands
  retry "pull the pause image" prepare_images
  retry "join $(setting .server)" join_cluster
  touch "$STATE/registered"
fi
forget_credential
rm -rf "${WORK:?}"/*
run_commands postJoinCommands
touch "$STATE/joined"
say "joined"
