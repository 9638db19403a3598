{{- /* Made here and kept across upgrades, so that the key is in no Terraform plan or state. */}}
{{- $kept := dig "data" "accessKey" "" (lookup "v1" "Secret" .Release.Namespace .Values.secretName) }}
{{- $key := b64dec $kept | default (randAlphaNum 64) }}
apiVersion: storage.loft.sh/v1
kind: AccessKey
metadata:
  name: virtual-clusters-{{ .Release.Namespace }}
spec:
  displayName: vCluster {{ .Release.Namespace }}
  type: User
  user: {{ toJson .Values.user }}
  key: {{ toJson $key }}
  scope:
    roles:
      - role: vcluster
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ toJson .Values.secretName }}
data:
  accessKey: {{ b64enc $key | toJson }}
  {{- range $name, $value := .Values.connection }}
  {{ $name }}: {{ b64enc $value | toJson }}
  {{- end }}
