#!/bin/sh
# A machine here may not lower a process's OOM score, so containerd must not ask to. All else stays as configured.
set -eu
mkdir -p /etc/containerd
containerd config dump >/run/sandbox/containerd.toml
sed -e '/^imports = /d' -e 's/restrict_oom_score_adj = false/restrict_oom_score_adj = true/' \
  /run/sandbox/containerd.toml >/etc/containerd/config.toml
