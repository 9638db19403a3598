standIn:
  etcdImage: sandbox.test/etcd:1
  kubeadmImage: sandbox.test/kubeadm:1
