#!/bin/sh
# Runs the phases of kubeadm that vCluster calls as a library.
set -eu
API=https://127.0.0.1:8443
CONFIG=/setup/kubeadm.yaml

phase() {
  kubeadm init phase "$@" --config "$CONFIG"
}

certificates() {
  phase certs all
  for user in super-admin controller-manager scheduler; do
    phase kubeconfig "$user" --kubeconfig-dir /tmp
    sed "s|server: .*|server: $API|" "/tmp/$user.conf" >"/data/$user.conf"
  done
}

call() {
  path=$1
  shift
  curl -fsS --cacert /data/pki/ca.crt --cert /tmp/admin.pem "$API$path" "$@"
}

cluster() {
  sed -n 's/.*client-.*-data: //p' /data/super-admin.conf | while read -r pem; do echo "$pem" | base64 -d; done >/tmp/admin.pem
  # What is uploaded names the folder that nodes have their certificates in.
  sed 's|/data/pki|/etc/kubernetes/pki|' "$CONFIG" >/tmp/kubeadm.yaml
  CONFIG=/tmp/kubeadm.yaml
  for step in "upload-config all" "bootstrap-token --skip-token-print" "addon kube-proxy"; do
    # shellcheck disable=SC2086
    phase $step --kubeconfig /data/super-admin.conf
  done

  # vCluster points the `kubernetes` Service at its endpoint, as it resolves on the host.
  address=${ENDPOINT%:*}
  case $address in *[a-z]*) address=$(nslookup -type=a "$address" | awk '/^Address: /{print $2; exit}') ;; esac
  call "/apis/discovery.k8s.io/v1/namespaces/default/endpointslices/kubernetes?fieldManager=vcluster" \
    -X PATCH -H 'content-type: application/apply-patch+yaml' --data-binary @- <<SLICE
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: { name: kubernetes, labels: { kubernetes.io/service-name: kubernetes } }
addressType: IPv4
endpoints: [{ addresses: [$address] }]
ports: [{ name: https, port: ${ENDPOINT##*:} }]
SLICE
  touch /data/ready
  exec sleep inf
}

"$1"
