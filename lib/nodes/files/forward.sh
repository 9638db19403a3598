#!/bin/bash
# forward.sh [ADDRESS:PORT TARGET]...
# Holds each address on this machine and passes its port on to the control plane, now and after every boot.
set -euo pipefail

cat >/etc/systemd/system/virtual-clusters-forward@.socket <<'UNIT'
[Unit]
Description=Forward %i to the control plane
[Socket]
EnvironmentFile=/etc/virtual-clusters/forward-%i
ExecStartPre=ip address replace ${ADDRESS}/32 dev lo scope host
ListenStream=%i
FreeBind=yes
[Install]
WantedBy=sockets.target
UNIT

# The proxy stops at 256 connections by default, and takes six file descriptors for each.
cat >/etc/systemd/system/virtual-clusters-forward@.service <<'UNIT'
[Unit]
Description=Forward %i to the control plane
StartLimitIntervalSec=0
[Service]
EnvironmentFile=/etc/virtual-clusters/forward-%i
ExecStart=/usr/lib/systemd/systemd-socket-proxyd --connections-max=16384 ${TARGET}
LimitNOFILE=131072
DynamicUser=yes
UNIT

mkdir -p /etc/virtual-clusters
sockets=()
while (($# > 0)); do
  printf 'ADDRESS=%s\nTARGET=%s\n' "${1%:*}" "$2" >"/etc/virtual-clusters/forward-$1"
  sockets+=("virtual-clusters-forward@$1.socket")
  shift 2
done
((${#sockets[@]} == 0)) || systemctl --quiet enable --now "${sockets[@]}"
