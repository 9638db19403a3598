apiVersion: v2
name: platform-record
description: One vCluster's record in the vCluster Platform
version: 1.0.0
