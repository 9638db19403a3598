{{- /* Clusters on two hosts can have one name. The Platform tells them apart by the uid of their Service. */}}
{{- $wanted := .Values.record }}
{{- $own := dict }}
{{- $namesake := "" }}
{{- range (lookup "management.loft.sh/v1" "VirtualClusterInstance" "" "").items }}
  {{- $uid := dig "status" "serviceUID" "" . }}
  {{- $place := printf "%s/%s" .metadata.namespace .metadata.name }}
  {{- if and (not $uid) (dig "spec" "external" false .) }}
    {{- /* As for vCluster's own command, such a record is nobody's yet. */}}
  {{- else if and $uid (eq $uid $.Values.serviceUID) }}
    {{- $own = pick .metadata "name" "namespace" }}
  {{- else if eq (dig "annotations" "meta.helm.sh/release-name" "" .metadata) $.Release.Name }}
    {{- /* This release is the other cluster's too, and an upgrade that left the record out would delete it. */}}
    {{- $namesake = $place }}
    {{- $own = dict }}
    {{- break }}
  {{- else if eq $place (printf "%s/%s" $wanted.namespace $wanted.name) }}
    {{- $namesake = $place }}
  {{- end }}
{{- end }}
{{- if and $namesake (not $own) }}
  {{- fail (printf "The vCluster Platform's record %s belongs to another vCluster, such as one with the same construct path on another host. If that one is gone, delete its record. Otherwise give this cluster another id or stack name. See \"Two hosts, one Platform\" in docs/vcluster.md." $namesake) }}
{{- end }}
apiVersion: management.loft.sh/v1
kind: VirtualClusterInstance
metadata: {{ toJson ($own | default $wanted) }}
spec:
  external: true
