{{- $onClusterApi := eq .Values.cloudProvider "clusterapi" }}
{{- $scalesHere := not (and $onClusterApi .Values.clusterapi.workloadKubeconfigSecret) }}
{{- $managesHere := and $onClusterApi (not .Values.clusterapi.managementKubeconfigSecret) -}}
apiVersion: v1
kind: ServiceAccount
{{ include "bellows.metadata" . }}
{{- if include "bellows.usesWorkloadIdentity" . }}
  annotations:
    azure.workload.identity/client-id: {{ required "azure.clientID is needed for a workload identity" .Values.azure.clientID | quote }}
    {{- with .Values.azure.tenantID }}
    azure.workload.identity/tenant-id: {{ quote . }}
    {{- end }}
{{- else if and (eq .Values.cloudProvider "aws") .Values.aws.roleARN }}
  annotations:
    eks.amazonaws.com/role-arn: {{ quote .Values.aws.roleARN }}
{{- end }}
{{- if and (eq .Values.cloudProvider "gce") .Values.gce.serviceAccount }}
  annotations:
    iam.gke.io/gcp-service-account: {{ quote .Values.gce.serviceAccount }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "bellows.clusterName" . }}
rules:
{{- if $scalesHere }}
  - apiGroups: [""]
    resources: [namespaces, nodes, persistentvolumeclaims, persistentvolumes, pods, replicationcontrollers]
    verbs: [list, watch]
  - {apiGroups: [apps], resources: [daemonsets, replicasets, statefulsets], verbs: [list, watch]}
  - {apiGroups: [batch], resources: [jobs], verbs: [list, watch]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
  - apiGroups: [storage.k8s.io]
    resources: [csidrivers, csinodes, csistoragecapacities, storageclasses, volumeattachments]
    verbs: [list, watch]
  {{- if not .Values.dryRun }}
  - {apiGroups: [""], resources: [nodes], verbs: [get, update]}
  - {apiGroups: [""], resources: [pods], verbs: [get]}
  - {apiGroups: [""], resources: [events, pods/eviction], verbs: [create]}
  {{- end }}
{{- end }}
{{- if $managesHere }}
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters, machinedeployments, machinepools, machines, machinesets]
    verbs: [list, watch]
  {{- if not .Values.dryRun }}
  - apiGroups: [cluster.x-k8s.io]
    resources: [machinedeployments/scale, machinepools/scale, machinesets/scale]
    verbs: [patch]
  - {apiGroups: [cluster.x-k8s.io], resources: [machines], verbs: [get, update]}
  {{- end }}
  {{- with .Values.clusterapi.infrastructureResources }}
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources:
      {{- toYaml . | nindent 6 }}
    verbs: [list, watch]
  {{- end }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "bellows.clusterName" . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ include "bellows.clusterName" . }}}
{{ include "bellows.subjects" . }}
{{- if $scalesHere }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "bellows.metadata" . }}
rules:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [bellows-groups], verbs: [get, list, watch]}
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [cluster-autoscaler-priority-expander]
    verbs: [list, watch]
  {{- if .Values.dryRun }}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [{{ quote .Values.statusConfigMapName }}], verbs: [get]}
  {{- else }}
  - {apiGroups: [""], resources: [configmaps], verbs: [create]}
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ quote .Values.statusConfigMapName }}]
    verbs: [get, update]
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ quote .Values.leaseName }}]
    verbs: [get, update]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ include "bellows.metadata" . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ quote .Release.Name }}}
{{ include "bellows.subjects" . }}
{{- end }}
