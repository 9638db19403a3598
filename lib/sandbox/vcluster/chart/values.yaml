standIn:
  etcdImage: registry.k8s.io/etcd:3.6.5-0
  kubeadmImage: sandbox.test/kubeadm:1
