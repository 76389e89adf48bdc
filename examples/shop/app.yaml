# A small shop: a storefront, an API, a cache, a log agent and a nightly report.
apiVersion: apps/v1
kind: Deployment
metadata: {name: storefront, namespace: shop}
spec:
  replicas: 6
  selector:
    matchLabels: {app: storefront}
  template:
    metadata:
      labels: {app: storefront}
    spec:
      containers:
      - name: storefront
        image: example.com/storefront
        resources:
          requests: {cpu: 500m, memory: 768Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: shop}
spec:
  replicas: 4
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
      - name: api
        image: example.com/api
        resources:
          limits: {cpu: 1, memory: 3Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api, namespace: shop}
spec:
  maxUnavailable: 25%
  selector:
    matchLabels: {app: api}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: cache, namespace: shop}
spec:
  replicas: 3
  selector:
    matchLabels: {app: cache}
  template:
    metadata:
      labels: {app: cache}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: kubernetes.io/hostname
            labelSelector:
              matchLabels: {app: cache}
      containers:
      - name: cache
        image: example.com/cache
        resources:
          requests: {cpu: 250m, memory: 6Gi}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: logs, namespace: shop}
spec:
  selector:
    matchLabels: {app: logs}
  template:
    metadata:
      labels: {app: logs}
    spec:
      tolerations: [{operator: Exists}]
      containers:
      - name: logs
        image: example.com/logs
        resources:
          requests: {cpu: 100m, memory: 200Mi}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: report, namespace: shop}
spec:
  schedule: "0 2 * * *"
  jobTemplate:
    spec:
      parallelism: 6
      completions: 12
      template:
        spec:
          restartPolicy: Never
          nodeSelector: {pool: batch}
          tolerations: [{key: batch, operator: Exists}]
          containers:
          - name: report
            image: example.com/report
            resources:
              requests: {cpu: 3500m, memory: 6Gi}
