{{- if and (eq .Values.cloudProvider "azure") (not .Values.azure.existingSecret) -}}
apiVersion: v1
kind: Secret
{{ include "bellows.metadata" . }}
data:
  {{- with .Values.azure }}
  ARM_CLOUD: {{ .cloud | b64enc | quote }}
  ARM_SUBSCRIPTION_ID: {{ required "azure.subscriptionID is needed" .subscriptionID | b64enc | quote }}
  ARM_RESOURCE_GROUP: {{ required "azure.resourceGroup is needed" .resourceGroup | b64enc | quote }}
  {{- if eq .identity "servicePrincipal" }}
  ARM_TENANT_ID: {{ required "azure.tenantID is needed" .tenantID | b64enc | quote }}
  ARM_CLIENT_ID: {{ required "azure.clientID is needed" .clientID | b64enc | quote }}
  ARM_CLIENT_SECRET: {{ required "azure.clientSecret is needed" .clientSecret | b64enc | quote }}
  {{- else if .clientSecret }}
  {{- fail "azure.clientSecret needs azure.identity=servicePrincipal" }}
  {{- end }}
  {{- end }}
{{- end }}
{{- if eq .Values.cloudProvider "gce" -}}
apiVersion: v1
kind: Secret
{{ include "bellows.metadata" . }}
data:
  gce.conf: {{ printf "[global]\nproject-id = %s\nlocal-zone = %s\n" .Values.gce.projectID .Values.gce.zone | b64enc | quote }}
{{- end }}
{{- if eq .Values.cloudProvider "externalgrpc" -}}
{{- $plugin := .Values.externalgrpc }}
{{- $config := dict "address" (required "externalgrpc.address is needed" $plugin.address) "grpc_timeout" $plugin.timeout }}
{{- if not $plugin.plainText }}
{{- $config = merge $config (dict "cacert" "/etc/bellows/tls/ca.crt" "cert" "/etc/bellows/tls/tls.crt" "key" "/etc/bellows/tls/tls.key") }}
{{- end -}}
apiVersion: v1
kind: Secret
{{ include "bellows.metadata" . }}
data:
  config.yaml: {{ toYaml $config | b64enc | quote }}
{{- end }}
