/** The SHA-256 of the files that nodes download at the versions in `versions.ts`, as Kubespray's table has them. */

export type NodeProgram = "kubelet" | "kubeadm" | "containerd" | "runc" | "cniPlugins";

type ByVersion = Readonly<Partial<Record<string, Readonly<Record<Architecture, string>>>>>;

export const CHECKSUMS: Readonly<Record<NodeProgram, ByVersion>> = {
  kubelet: {
    "1.33.4": {
      amd64: "109bd2607b054a477ede31c55ae814eae8e75543126dc4cea40b04424d843489",
      arm64: "623329b1a5f4858e3a5406d3947807b75144f4e71dde11ef1a71362c3a8619cc",
    },
    "1.34.3": {
      amd64: "0e759f40bbc717c05227ae3994b77786f58f59ffa0137a34958c6b26fa5bcbbd",
      arm64: "765b740e3ad9c590852652a2623424ec60e2dddce2c6280d7f042f56c8c98619",
    },
    "1.35.8": {
      amd64: "6971b9f95e54dbed67a2271abe6e78f8cc2894494649f3cf39e4b25a82dca923",
      arm64: "7744f84c49df6dff7d0a0471f9acef31568c02459659de83aa279cf3a04b1714",
    },
    "1.36.4": {
      amd64: "cf2562db46c48ab84cc3791540778ee7fb1a0a008529adbb434723dd02ed8b4b",
      arm64: "fd53ea3fcbd077844f50a3c67e9b52f62972a563674956bab0c0f4fb7ea37d50",
    },
  },
  kubeadm: {
    "1.33.4": {
      amd64: "a109ebcb68e52d3dd605d92f92460c884dcc8b68aebe442404af19b6d9d778ec",
      arm64: "ef471b454d68ee211e279ddeaebde6ee7a8e14b66ae58e0d0184e967c3595892",
    },
    "1.34.3": {
      amd64: "f9ce265434d306e59d800b26f3049b8430ba71f815947f4bacdcdc33359417fb",
      arm64: "697cf3aa54f1a5740b883a3b18a5d051b4032fd68ba89af626781a43ec9bccc3",
    },
    "1.35.8": {
      amd64: "1bbc64a2be5b300880ae9330c6bba592ec2a2b8ecb79c527b0c7cc0f44070e5e",
      arm64: "8956730f3ae46ebdb95e95845542f71d844f74affd69c14634a58d1fe3510d86",
    },
    "1.36.4": {
      amd64: "10d054585907f2c8bb823c84f6a66b3bd2a474c3d795475f04e9a44f78650fe6",
      arm64: "6a849c07d3e1c708f5c40f1ac8be03a56124204dfc7e1931e4113634019c0dad",
    },
  },
  containerd: {
    "2.3.4": {
      amd64: "9d68969855fbf676cdb8ed758e420fb048d61f984f61de3e53eddfebe484d168",
      arm64: "a985fbb7e18fc0362d31a055338f5d7b0e087a3e27f14c70d1c5965399a29f95",
    },
  },
  runc: {
    "1.4.3": {
      amd64: "f6ae8efc0fa40079e1475e97cbe9d1bd3f106a28d6af78a11d9f1bd565515e60",
      arm64: "633301e2e32f8a5ad54031aab4901eb00308bec677dd15faa2751e8f9dab5ca4",
    },
  },
  cniPlugins: {
    "1.9.1": {
      amd64: "b98f74a0f8522f0a83867178729c1aa70f2158f90c45a2ca8fa791db1c76b303",
      arm64: "56171987d3947707c3563db2f4001bccaf50fd63468611b9f3cbecb1375ee7ec",
    },
  },
};

/** The processors that nodes can have, by Go's names for them. */
export type Architecture = "amd64" | "arm64";
