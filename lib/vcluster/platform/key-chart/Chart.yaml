apiVersion: v2
name: platform-key
description: An access key of the vCluster Platform on the host, for one vCluster
version: 1.0.0
