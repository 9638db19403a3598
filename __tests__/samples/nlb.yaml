# The same layout, with limits, and with the annotations that ask AWS's controller for a public load balancer.
privateNodes:
  enabled: true
  autoNodes:
    dynamic:
      - provider: aws-ec2
        name: workers
        limits: { memory: 200Gi, cpu: "100" }
        requirements:
          - { property: instance-type, values: [t3.medium, t3.large, t3.xlarge], operator: In }

controlPlane:
  service:
    spec: { type: LoadBalancer }
    annotations:
      service.beta.kubernetes.io/aws-load-balancer-scheme: internet-facing
      service.beta.kubernetes.io/aws-load-balancer-nlb-target-type: ip
