{{- /* JSON and no `tpl`, so that every string stays the text that it was. */}}
{{- range .Values.objects }}
---
{{ toJson . }}
{{- end }}
