# shellcheck shell=bash
# The platform of an EC2 instance.

# shellcheck source=aws.sh
source aws.sh

# The name is the instance id, whatever host name the VPC's DHCP options give.
identify() {
  local id type region zone address
  id=$(metadata instance-id) && type=$(metadata instance-type) && address=$(metadata local-ipv4) &&
    region=$(metadata placement/region) && zone=$(metadata placement/availability-zone) &&
    jq -n --arg id "$id" --arg type "$type" --arg region "$region" --arg zone "$zone" --arg address "$address" '{
      name: $id,
      kubelet: {providerID: "aws:///\($zone)/\($id)"},
      labels: {
        "node.kubernetes.io/instance-type": $type,
        "topology.kubernetes.io/region": $region,
        "topology.kubernetes.io/zone": $zone
      },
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

# containerd pulls the pause image by itself, without the kubelet's login to ECR.
prepare_images() {
  local image
  image=$(setting .pauseImage)
  [[ ${image%%/*} == *.dkr.ecr*.amazonaws.com* ]] || return 0
  mkdir -p "$WORK/hosts/${image%%/*}" &&
    setting '{image: .pauseImage}' | ./ecr-credentials |
    jq -er '.auth[] | "[header]\nauthorization = \"Basic \(.username + ":" + .password | @base64)\""' \
      >"$WORK/hosts/${image%%/*}/hosts.toml" &&
    ctr -n k8s.io images pull --hosts-dir "$WORK/hosts" "$image" >/dev/null &&
    ctr -n k8s.io images label "$image" io.cri-containerd.pinned=pinned >/dev/null
}

forget_credential() { :; }

# The keeper sees that the instance has stopped and has its group replace it, so this takes no permission.
give_up() { systemctl --no-block poweroff; }
