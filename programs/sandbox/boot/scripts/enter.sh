#!/bin/sh
# Usage: enter.sh NETWORK_NAMESPACE RESOLV_CONF COMMAND...
# Runs COMMAND with this machine's files, but a network and a resolver of the sandbox's.
namespace=$1
shift

# The namespace has no route out, so it needs no proxy to refuse the outside.
unset HTTP_PROXY HTTPS_PROXY ALL_PROXY http_proxy https_proxy all_proxy

# shellcheck disable=SC2016 # The inner shell expands these.
exec nsenter --net="$namespace" unshare --mount sh -ec '
  mount --bind "$1" /etc/resolv.conf
  shift
  exec "$@"
' enter "$@"
