#!/bin/sh
# A machine's first process. It shares a kernel with the real machine, so what must differ is covered by plain files.
set -eu
mkdir /run/sandbox

cover() {
  echo "$2" >"/run/sandbox/${1##*/}"
  mount --bind "/run/sandbox/${1##*/}" "$1"
}

# The kubelet would set each of these for the whole kernel.
cover /proc/sys/kernel/panic 10
cover /proc/sys/kernel/panic_on_oops 1
cover /proc/sys/kernel/keys/root_maxkeys 1000000
cover /proc/sys/kernel/keys/root_maxbytes 25000000
cover /proc/sys/vm/overcommit_memory 1
cover /proc/sys/vm/panic_on_oom 0

cover /proc/sys/kernel/random/boot_id "$(cat /proc/sys/kernel/random/uuid)"
cover /proc/swaps "Filename Type Size Used Priority"
ln -s null /dev/kmsg

mount --make-rshared /
exec /sbin/init
