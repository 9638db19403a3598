# shellcheck shell=bash
# The platform of a team's own machine. It has no role and no metadata service: its credential is brought to it.

readonly CREDENTIAL=/etc/virtual-clusters/credential.json

identify() {
  local name device address=''
  name=$(cat /etc/virtual-clusters/node-name 2>/dev/null || uname -n)
  # The cloud controller would take such a name for an instance that is gone, and delete the node.
  [[ $name != i-* ]] || fail "the name $name looks like an EC2 instance's. Give the machine another"
  device=$(setting '.nodeDevice // empty')
  if [[ $device ]]; then
    address=$(ip -json -4 address show dev "$device" scope global | jq -er 'first(.[].addr_info[].local | values)') ||
      { echo "$device has no IPv4 address" >&2 && return 1; }
  fi
  jq -n --arg name "${name,,}" --arg address "$address" \
    '{name: $name, flags: ({"node-ip": $address} | map_values(select(. != "")))}' >"$WORK/identity"
}

read_credential() {
  cat "$CREDENTIAL" 2>/dev/null && return
  echo "this machine has no token. Run what 'virtual-clusters join-command' prints" >&2
  return 1
}

prepare_images() { :; }

forget_credential() { rm -f "$CREDENTIAL"; }

# Nothing would replace it. It tries again at the next boot.
give_up() { :; }
