#!/.stand-in/busybox sh
# shellcheck shell=sh
# Plays a CSI sidecar that has nothing to do here. It only answers its probe.
set -eu
trap exit TERM
for flag; do
  case $flag in
    --http-endpoint=:*) httpd -p "${flag#*:}" -h /.stand-in/www ;;
  esac
done
sleep inf &
wait
