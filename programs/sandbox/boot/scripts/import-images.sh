#!/bin/sh
# Usage, in namespaces of its own: import-images.sh SYSTEM STORES STORE ARCHIVE
# Has the machines' containerd unpack an archive of images into STORE, a copy of its /var/lib/containerd.
set -eu
root=$1/root

mount -t proc proc "$root/proc"
mount -t tmpfs tmpfs "$root/run"
mount -t tmpfs tmpfs "$root/opt"
mount --bind "$1/containerd" "$root/usr/local/bin"
mount --bind "$2" "$root/var/lib/image-stores"
mount --bind "$3" "$root/var/lib/containerd"

cat >"$root/run/config.toml" <<'END'
version = 2
disabled_plugins = ["io.containerd.grpc.v1.cri"]
END
chroot "$root" /usr/local/bin/containerd --config /run/config.toml --log-level error &
chroot "$root" /usr/local/bin/ctr --connect-timeout 2m --namespace k8s.io images import - <"$4"
kill $!
wait
