{{- if .Values.groups -}}
{{- if and (eq .Values.cloudProvider "clusterapi") .Values.clusterapi.workloadKubeconfigSecret }}
{{- fail "groups: bellows reads its rules in the workload cluster, so put the ConfigMap there" }}
{{- end -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: bellows-groups
  namespace: {{ quote .Release.Namespace }}
data:
  rules: |
    version: 1
    groups:
      {{- toYaml .Values.groups | nindent 6 }}
{{- end }}
