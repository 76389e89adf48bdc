{{- $kubeconfigs := dict }}
{{- if eq .Values.cloudProvider "clusterapi" }}
{{- with .Values.clusterapi.workloadKubeconfigSecret }}{{ $_ := set $kubeconfigs "kubeconfig" . }}{{ end }}
{{- with .Values.clusterapi.managementKubeconfigSecret }}{{ $_ := set $kubeconfigs "cloud-config" . }}{{ end }}
{{- end }}
{{- /* The Lease and the ConfigMaps are in the scaled cluster, which may lack the release's namespace. */}}
{{- $namespace := ternary "kube-system" .Release.Namespace (hasKey $kubeconfigs "kubeconfig") }}
{{- /* Kubernetes expands $(NAME), which only extraArgs and extraEnv may use. */}}
{{- $environment := .Values.extraEnv }}
{{- if eq .Values.cloudProvider "aws" }}
{{- $environment = prepend $environment (dict "name" "AWS_REGION" "value" (required "aws.region is needed" .Values.aws.region)) }}
{{- end }}
{{- /* Secrets by the folder of /etc/bellows that they are mounted at. */}}
{{- $mounts := deepCopy $kubeconfigs }}
{{- if eq .Values.cloudProvider "externalgrpc" }}
{{- $_ := set $mounts "plugin" .Release.Name }}
{{- if not .Values.externalgrpc.plainText }}
{{- $_ := set $mounts "tls" (required "externalgrpc.tlsSecret or plainText is needed" .Values.externalgrpc.tlsSecret) }}
{{- end }}
{{- end }}
{{- if eq .Values.cloudProvider "gce" }}
{{- $_ := set $mounts "gce" .Release.Name }}
{{- with .Values.gce.credentialsSecret }}
{{- $_ := set $mounts "google" . }}
{{- $environment = prepend $environment (dict "name" "GOOGLE_APPLICATION_CREDENTIALS" "value" "/etc/bellows/google/credentials.json") }}
{{- end }}
{{- end }}
{{- if and (eq .Values.cloudProvider "azure") (eq .Values.azure.identity "managed") }}
{{- $environment = concat (list
      (dict "name" "ARM_USE_MANAGED_IDENTITY_EXTENSION" "value" "true")
      (dict "name" "ARM_USER_ASSIGNED_IDENTITY_ID" "value" (replace "$" "$$" .Values.azure.clientID))) $environment }}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
{{ include "bellows.metadata" . }}
spec:
  replicas: {{ ternary (min 1 .Values.replicas) .Values.replicas .Values.dryRun }}
  selector:
    matchLabels:
      {{- include "bellows.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "bellows.selector" . | nindent 8 }}
        {{- if include "bellows.usesWorkloadIdentity" . }}
        azure.workload.identity/use: "true"
        {{- end }}
        {{- with .Values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      annotations:
        checksum/secret: {{ include (print .Template.BasePath "/secret.yaml") . | sha256sum | quote }}
        {{- if and (eq .Values.cloudProvider "aws") .Values.aws.roleARN }}
        checksum/role: {{ sha256sum .Values.aws.roleARN | quote }}
        {{- end }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ quote .Release.Name }}
      priorityClassName: {{ quote .Values.priorityClassName }}
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    {{- include "bellows.selector" . | nindent 20 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: bellows
          image: {{ quote .Values.image }}
          imagePullPolicy: {{ .Values.imagePullPolicy }}
          args:
            - --cloud-provider={{ .Values.cloudProvider }}
            - {{ print "--namespace=" $namespace | quote }}
            - {{ print "--leader-elect-resource-name=" .Values.leaseName | quote }}
            - {{ print "--status-config-map-name=" .Values.statusConfigMapName | quote }}
            - --emit-per-nodegroup-metrics
            {{- if .Values.dryRun }}
            - --dry-run
            {{- end }}
            {{- range .Values.discovery }}
            - {{ print "--node-group-auto-discovery=" . | replace "$" "$$" | quote }}
            {{- end }}
            {{- range $flag, $_ := $kubeconfigs }}
            - --{{ $flag }}=/etc/bellows/{{ $flag }}/value
            {{- end }}
            {{- if hasKey $kubeconfigs "kubeconfig" }}
            - --clusterapi-cloud-config-authoritative
            {{- end }}
            {{- if eq .Values.cloudProvider "externalgrpc" }}
            - --cloud-config=/etc/bellows/plugin/config.yaml
            {{- end }}
            {{- if eq .Values.cloudProvider "gce" }}
            - --cloud-config=/etc/bellows/gce/gce.conf
            - --regional={{ .Values.gce.regional }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- if eq .Values.cloudProvider "azure" }}
          envFrom:
            - secretRef: {name: {{ .Values.azure.existingSecret | default .Release.Name | quote }}}
          {{- else if and (eq .Values.cloudProvider "aws") .Values.aws.existingSecret }}
          envFrom:
            - secretRef: {name: {{ quote .Values.aws.existingSecret }}}
          {{- end }}
          {{- with $environment }}
          env:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - {name: http, containerPort: 8085}
          livenessProbe:
            httpGet: {path: /health-check, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /health-check, port: http}
            timeoutSeconds: 5
          resources: {{ toJson .Values.resources }}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
      {{- if or $mounts .Values.extraVolumes }}
          volumeMounts:
            {{- range $name, $_ := $mounts }}
            - {name: {{ $name }}, mountPath: /etc/bellows/{{ $name }}, readOnly: true}
            {{- end }}
            {{- range .Values.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        {{- range $name, $secret := $mounts }}
        - {name: {{ $name }}, secret: {secretName: {{ quote $secret }}}}
        {{- end }}
        {{- range .Values.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
      {{- end }}
{{- /* Without a budget, a pod of kube-system keeps its node. */}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "bellows.metadata" . }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "bellows.selector" . | nindent 6 }}
---
apiVersion: v1
kind: Service
{{ include "bellows.metadata" . }}
spec:
  selector:
    {{- include "bellows.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 8085, targetPort: http}
