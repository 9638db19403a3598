#!/bin/sh
# Usage: enclose.sh CGROUP_PREFIX COMMAND...
# Runs COMMAND in new mount, network and process namespaces, with the outside id of their first process as its last
# argument. When it ends, the kernel ends every process, mount and interface in them. Only control groups outlive that.
cgroup=$1
shift

# shellcheck disable=SC2016 # The inner shell expands these. It stays as process 1, to reap orphans.
unshare --mount --net --pid --fork --kill-child sh -ec '
  read -r pid _ </proc/self/stat
  mount -t proc proc /proc
  mount -t tmpfs -o mode=755 tmpfs /run
  ip link set lo up
  ip netns attach enclosure 1
  "$@" "$pid"
  exit
' enclosure "$@"

find /sys/fs/cgroup -depth -type d -path "*/$cgroup-*" -delete
