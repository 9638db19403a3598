#!/bin/sh
# Plays flannel's CNI plugin: it hands each call to the bridge plugin, with the subnet that flanneld wrote down.
set -eu
case $CNI_COMMAND in
  VERSION) exec "$CNI_PATH/bridge" ;;
  ADD) ;;
  *) [ -e /run/flannel/subnet.env ] || exit 0 ;;
esac

set -a
# shellcheck disable=SC1091 # flanneld writes it.
. /run/flannel/subnet.env

# FLANNEL_SUBNET has the gateway's address, which is the one after the subnet's own.
gateway=${FLANNEL_SUBNET%/*}
subnet=${gateway%.*}.$((${gateway##*.} - 1))/${FLANNEL_SUBNET#*/}

jq --arg subnet "$subnet" '{
  name, cniVersion, type: "bridge", isGateway: true,
  ipMasq: (env.FLANNEL_IPMASQ != "true"), mtu: (env.FLANNEL_MTU | tonumber),
  ipam: {type: "host-local", subnet: $subnet, routes: [{dst: env.FLANNEL_NETWORK}]}
} + (.delegate // {})' | "$CNI_PATH/bridge"
