# Today's layout, a list of providers, for a private cluster with ranges of its own.
privateNodes:
  enabled: true
  autoNodes:
    - provider: aws-ec2
      dynamic:
        - name: reports
          limits: { memory: 256Gi, cpu: 64 }
          nodeLabels: { team: finance }
          taints: [{ key: reports, value: "true", effect: NoSchedule }]
          nodeTypeSelector: [{ property: instance-type, values: [m7g.large, m7g.xlarge], operator: In }]
      static:
        - { name: system, quantity: 2, nodeTypeSelector: [{ property: instance-type, value: m6i.large }] }

networking: { serviceCIDR: 10.128.0.0/16, podCIDR: 10.64.0.0/16 }

controlPlane:
  service:
    spec: { type: LoadBalancer }
    annotations: { service.beta.kubernetes.io/aws-load-balancer-scheme: internal }
