{{- define "bellows.selector" -}}
app.kubernetes.io/name: bellows
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* It ends within the labels, so that more can follow. */}}
{{- define "bellows.metadata" -}}
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "bellows.selector" . | nindent 4 }}
{{- end }}

{{/* Releases in different namespaces may have one name. */}}
{{- define "bellows.clusterName" -}}
{{ printf "%s:%s" .Release.Namespace .Release.Name | quote }}
{{- end }}

{{- define "bellows.subjects" -}}
subjects:
  - {kind: ServiceAccount, name: {{ .Release.Name | quote }}, namespace: {{ .Release.Namespace | quote }}}
{{- end }}

{{- define "bellows.usesWorkloadIdentity" -}}
{{ if and (eq .Values.cloudProvider "azure") (eq .Values.azure.identity "workload") }}yes{{ end }}
{{- end }}
