#!/bin/sh
# Usage: finish-root.sh FOLDER
# Turns FOLDER/root, a fresh Debian system, into the bare machine image. containerd and runc go to FOLDER/containerd.
set -eu
cd "$1/root"

mkdir ../containerd
cp usr/bin/containerd usr/bin/containerd-shim-runc-v2 usr/bin/ctr usr/sbin/runc ../containerd
chroot . dpkg --purge containerd runc

# These belong to the machine that built the image, or would be set for the whole of the machine that runs it.
rm -rf etc/hostname etc/apt/sources.list etc/sysctl.conf etc/sysctl.d/* usr/lib/sysctl.d/*
for program in modprobe swapoff swapon; do
  ln -sf /usr/bin/true "usr/sbin/$program"
done

chroot . systemctl --quiet enable systemd-networkd.service
chroot . systemctl --quiet mask \
  apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer e2scrub_all.timer e2scrub_reap.service fstrim.timer \
  console-getty.service getty@.service getty-static.service systemd-logind.service systemd-pstore.service \
  systemd-binfmt.service proc-sys-fs-binfmt_misc.automount proc-sys-fs-binfmt_misc.mount \
  dev-hugepages.mount sys-fs-fuse-connections.mount sys-kernel-config.mount sys-kernel-debug.mount \
  sys-kernel-tracing.mount systemd-journald-audit.socket systemd-udevd.service systemd-udevd-control.socket \
  systemd-udevd-kernel.socket systemd-udev-trigger.service

mkdir -p var/lib/containerd var/lib/image-stores
