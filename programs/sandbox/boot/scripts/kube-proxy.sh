#!/.stand-in/busybox sh
# shellcheck shell=sh
# Starts the real kube-proxy, which would otherwise size the connection table of the whole kernel.
for setting in /proc/sys/net/netfilter/nf_conntrack_max /sys/module/nf_conntrack/parameters/hashsize; do
  cat "$setting" >"/dev/shm/${setting##*/}"
  mount --bind "/dev/shm/${setting##*/}" "$setting"
done
exec /.stand-in/kube-proxy "$@"
