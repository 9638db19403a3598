# The layout of vCluster 0.28 and 0.29: one map, in which each pool names its provider.
privateNodes:
  enabled: true
  autoNodes:
    dynamic:
      - provider: aws-ec2
        name: workers
        requirements:
          - { property: instance-type, values: [t3.medium, t3.large, t3.xlarge], operator: In }

controlPlane:
  service: { spec: { type: LoadBalancer } }
  advanced: { cloudControllerManager: { enabled: false } }
