apiVersion: v2
name: vcluster
description: Plays vCluster in the sandbox, with upstream Kubernetes set up as vCluster's open code sets it up
version: 0.0.0
