# shellcheck shell=bash
# The platform of an EC2 instance.

# shellcheck source=aws.sh
source aws.sh

# The name is the instance id, whatever host name the VPC's DHCP options give.
identify() {
  local id zone address
  id=$(metadata instance-id) && zone=$(metadata placement/availability-zone) && address=$(metadata local-ipv4) &&
    jq -n --arg id "$id" --arg zone "$zone" --arg address "$address" '{
      name: $id,
      kubelet: {providerID: "aws:///\($zone)/\($id)"},
      flags: {
        "node-ip": $address,
        "image-credential-provider-config": "/etc/virtual-clusters/credential-providers.json",
        "image-credential-provider-bin-dir": "/usr/local/lib/virtual-clusters"
      }
    }' >"$WORK/identity"
}

read_credential() {
  call_aws secretsmanager secretsmanager "$(setting .secret.region)" secretsmanager.GetSecretValue \
    "$(setting '{SecretId: .secret.arn}')" | jq -r .SecretString
}

# The group replaces an instance that has stopped, so this takes no permission.
give_up() { systemctl --no-block poweroff; }
