# bellows simulate examples/shop --groups examples/shop/groups.yaml
groups:
- {name: small, cpu: 3900m, memory: 14Gi, min: 3, max: 20, price: 0.19, zones: [a, b, c]}
- {name: large, cpu: 15800m, memory: 58Gi, max: 10, price: 0.72, zones: [a, b, c]}
- name: batch
  cpu: 7900m
  memory: 14Gi
  max: 10
  price: 0.11
  spot: true
  labels: {pool: batch}
  taints: [batch:NoSchedule]

load:
- workload: storefront
  replicas: {0h: 6, 6h: 6, 9h: 40, 12h: 64, 15h: 36, 19h: 80, 22h: 12}
  ramp: true
  repeat: 24h
- workload: api
  scale: {0h: 1, 8h: 4, 18h: 6, 21h30m: 1}
  repeat: 24h
  start-time: 30s
- workload: report
  run-time: 45m
