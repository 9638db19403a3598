#!/.stand-in/busybox sh
# shellcheck shell=sh
# Plays the EBS CSI driver. Only its controller does anything: no volume is attached or mounted.
set -eu
mode=$1
shift
case $mode in
  controller) exec /.stand-in/bin/node /.stand-in/controller.js "$@" ;;
  node)
    trap exit TERM
    sleep inf &
    wait
    ;;
  pre-stop-hook) ;;
  *) exit 1 ;;
esac
