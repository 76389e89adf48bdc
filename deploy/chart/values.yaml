# Required: the image that you built from the Dockerfile, with its tag.
image: ""
imagePullPolicy: IfNotPresent
imagePullSecrets: []

# Required: aws, azure, clusterapi, externalgrpc or gce.
cloudProvider: ""

# Each is one --node-group-auto-discovery, such as label:autoscaled=true.
discovery: []

# Rules for the ConfigMap bellows-groups, such as {tags: {poolName: web}, min: 1, max: 9}.
# An upgrade puts them back as they are here. Leave this empty to keep the rules in the cluster
# alone, with kubectl or `bellows groups set`.
groups: []

# Decide beside the autoscaler in charge and write nothing, with one replica and roles that only
# read. `bellows explain` then says what it would have done.
dryRun: false

# More flags, such as --scale-down-unneeded-time=5m.
extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

# The role grants these by name, so set them here and not in extraArgs. They are Cluster
# Autoscaler's, so that the two never scale at once.
leaseName: cluster-autoscaler
statusConfigMapName: cluster-autoscaler-status

aws:
  region: ""
  # For IAM roles for service accounts. EKS Pod Identity and the node's own role need nothing here.
  roleARN: ""
  existingSecret: ""  # A Secret of your own whose keys are variables, such as AWS_ACCESS_KEY_ID.

azure:
  # A Secret of your own whose keys are variables, such as ARM_RESOURCE_GROUP. It takes the place
  # of the subscription, the resource group, the cloud, the tenant and the client secret.
  existingSecret: ""
  subscriptionID: ""
  resourceGroup: ""  # The one that holds the nodes.
  cloud: AzurePublicCloud
  # workload: needs clientID. managed: clientID names a user-assigned identity.
  # servicePrincipal: needs tenantID, clientID and clientSecret.
  identity: workload
  tenantID: ""
  clientID: ""
  clientSecret: ""

clusterapi:
  # Secrets with a kubeconfig under the key `value`, as Cluster API makes them, for a cluster that
  # is not the one where bellows runs. The chart grants nothing in such a cluster. In such a
  # workload cluster, the Lease and the ConfigMaps are in kube-system.
  workloadKubeconfigSecret: ""
  managementKubeconfigSecret: ""
  # The kinds that your groups refer to. They tell a new node's size.
  infrastructureResources:
    - awsmachinepools
    - awsmachinetemplates
    - azuremachinepools
    - azuremachinetemplates
    - devmachinetemplates
    - dockermachinepools
    - dockermachinetemplates
    - gcpmachinetemplates
    - openstackmachinetemplates
    - vspheremachinetemplates

externalgrpc:
  address: ""  # The plug-in's HOST:PORT, or unix:PATH.
  tlsSecret: ""  # A Secret with ca.crt, tls.crt and tls.key, for mutual TLS.
  plainText: false  # Call it without TLS.
  timeout: 5s

gce:
  # Each is asked of the metadata server if it is empty.
  projectID: ""
  zone: ""
  regional: false  # Look for groups in every zone of the region.
  # A Secret with a service-account key or an external-account configuration under the key
  # `credentials.json`. Without it, tokens come from the metadata server.
  credentialsSecret: ""
  serviceAccount: ""  # With GKE's Workload Identity: the address of the Google service account.

replicas: 2
resources:
  requests: {cpu: 100m, memory: 300Mi}
priorityClassName: system-cluster-critical
nodeSelector: {kubernetes.io/os: linux}
tolerations: []
podLabels: {}
podAnnotations: {}

monitoring:
  serviceMonitor: false  # This and the alerts need the Prometheus Operator.
  alerts: false
  labels: {}  # Those by which your Prometheus selects them.
  dashboard: false  # A ConfigMap for Grafana's sidecar.
