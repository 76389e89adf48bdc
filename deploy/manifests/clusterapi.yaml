# Made from deploy/chart by `make manifests`. docs/install.md says how to use it.
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: "bellows"
  namespace: "kube-system"
  labels:
    app.kubernetes.io/name: bellows
    app.kubernetes.io/instance: "bellows"
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: bellows
      app.kubernetes.io/instance: "bellows"
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "bellows"
  namespace: "kube-system"
  labels:
    app.kubernetes.io/name: bellows
    app.kubernetes.io/instance: "bellows"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "kube-system:bellows"
rules:
  - apiGroups: [""]
    resources: [namespaces, nodes, persistentvolumeclaims, persistentvolumes, pods, replicationcontrollers]
    verbs: [list, watch]
  - {apiGroups: [apps], resources: [daemonsets, replicasets, statefulsets], verbs: [list, watch]}
  - {apiGroups: [batch], resources: [jobs], verbs: [list, watch]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
  - apiGroups: [storage.k8s.io]
    resources: [csidrivers, csinodes, csistoragecapacities, storageclasses, volumeattachments]
    verbs: [list, watch]
  - {apiGroups: [""], resources: [nodes], verbs: [get, update]}
  - {apiGroups: [""], resources: [pods], verbs: [get]}
  - {apiGroups: [""], resources: [events, pods/eviction], verbs: [create]}
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters, machinedeployments, machinepools, machines, machinesets]
    verbs: [list, watch]
  - apiGroups: [cluster.x-k8s.io]
    resources: [machinedeployments/scale, machinepools/scale, machinesets/scale]
    verbs: [patch]
  - {apiGroups: [cluster.x-k8s.io], resources: [machines], verbs: [get, update]}
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources:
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
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "kube-system:bellows"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "kube-system:bellows"}
subjects:
  - {kind: ServiceAccount, name: "bellows", namespace: "kube-system"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: "bellows"
  namespace: "kube-system"
  labels:
    app.kubernetes.io/name: bellows
    app.kubernetes.io/instance: "bellows"
rules:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [bellows-groups], verbs: [get, list, watch]}
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [cluster-autoscaler-priority-expander]
    verbs: [list, watch]
  - {apiGroups: [""], resources: [configmaps], verbs: [create]}
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: ["cluster-autoscaler-status"]
    verbs: [get, update]
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: ["cluster-autoscaler"]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: "bellows"
  namespace: "kube-system"
  labels:
    app.kubernetes.io/name: bellows
    app.kubernetes.io/instance: "bellows"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "bellows"}
subjects:
  - {kind: ServiceAccount, name: "bellows", namespace: "kube-system"}
---
apiVersion: v1
kind: Service
metadata:
  name: "bellows"
  namespace: "kube-system"
  labels:
    app.kubernetes.io/name: bellows
    app.kubernetes.io/instance: "bellows"
spec:
  selector:
    app.kubernetes.io/name: bellows
    app.kubernetes.io/instance: "bellows"
  ports:
    - {name: http, port: 8085, targetPort: http}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: "bellows"
  namespace: "kube-system"
  labels:
    app.kubernetes.io/name: bellows
    app.kubernetes.io/instance: "bellows"
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: bellows
      app.kubernetes.io/instance: "bellows"
  template:
    metadata:
      labels:
        app.kubernetes.io/name: bellows
        app.kubernetes.io/instance: "bellows"
      annotations:
        checksum/secret: "01ba4719c80b6fe911b091a7c05124b64eeece964e09c058ef8f9805daca546b"
    spec:
      serviceAccountName: "bellows"
      priorityClassName: "system-cluster-critical"
      imagePullSecrets: []
      nodeSelector: {"kubernetes.io/os":"linux"}
      tolerations: []
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: bellows
                    app.kubernetes.io/instance: "bellows"
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: bellows
          image: "bellows:local"
          imagePullPolicy: IfNotPresent
          args:
            - --cloud-provider=clusterapi
            - "--namespace=kube-system"
            - "--leader-elect-resource-name=cluster-autoscaler"
            - "--status-config-map-name=cluster-autoscaler-status"
            - --emit-per-nodegroup-metrics
          ports:
            - {name: http, containerPort: 8085}
          livenessProbe:
            httpGet: {path: /health-check, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /health-check, port: http}
            timeoutSeconds: 5
          resources: {"requests":{"cpu":"100m","memory":"300Mi"}}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
