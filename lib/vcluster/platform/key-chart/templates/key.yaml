{{- /* Made here and kept across upgrades, so that the key is in no Terraform plan or state. */}}
{{- $kept := dig "data" "accessKey" "" (lookup "v1" "Secret" .Release.Namespace .Values.secretName) }}
{{- $key := b64dec $kept | default (randAlphaNum 64) }}
{{- $connection := .Values.connection }}
{{- if not $connection.insecure }}
  {{- $config := dig "data" "config" "" (lookup "v1" "Secret" .Values.platformNamespace "loft-manager-config") }}
  {{- $host := get (b64dec $config | fromYaml) "loftHost" | trimPrefix "https://" | trimSuffix "/" }}
  {{- if not $host }}
    {{- fail "The vCluster Platform has no loftHost, so its certificate cannot be checked. Set config.loftHost in its chart. To connect unchecked, give the engine platform: { insecure: true }." }}
  {{- end }}
  {{- $_ := set $connection "host" $host }}
  {{- with dig "data" "ca.crt" "" (lookup "v1" "Secret" .Values.platformNamespace "loft-additional-ca") }}
    {{- $_ := set $connection "certificateAuthorityData" (b64dec .) }}
  {{- end }}
{{- end }}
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
  {{- range $name, $value := $connection }}
  {{ $name }}: {{ b64enc $value | toJson }}
  {{- end }}
