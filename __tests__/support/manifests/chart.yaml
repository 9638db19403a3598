---
# Source: shop/templates/disabled.yaml
---
# Source: shop/templates/config.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: shop
data:
  start.sh: |
    echo "${HOME}"
---
# Source: shop/templates/accounts.yaml
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: shop
