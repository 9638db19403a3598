controlPlane:
  service:
    spec:
      type: LoadBalancer
      loadBalancerSourceRanges: [192.0.2.0/24]

privateNodes:
  enabled: true
  autoNodes:
    - provider: aws-ec2
      properties:
        region: eu-west-1
      static:
        - name: system
          quantity: 2
          nodeTypeSelector:
            - property: instance-type
              value: t3.medium
      dynamic:
        - name: workers
          nodeTypeSelector:
            - property: instance-type
              values: [m7i.large, m7i.2xlarge]
          limits:
            cpu: 48
