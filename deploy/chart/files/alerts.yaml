groups:
  - name: bellows
    rules:
      - alert: BellowsHasNoLeader
        expr: absent(cluster_autoscaler_last_activity{job="bellows", activity="main"})
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: No replica of bellows is scaling the cluster. Look at its pods and its Lease.
      - alert: BellowsIsFailing
        expr: |
          cluster_autoscaler_last_activity{job="bellows", activity="main"} unless ignoring (activity)
            time() - cluster_autoscaler_last_activity{job="bellows", activity="mainSuccessful"} < 600
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: bellows takes no step without an error. Run bellows doctor.
      - alert: BellowsHasHalted
        expr: cluster_autoscaler_cluster_safe_to_autoscale{job="bellows"} == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Scaling has halted, since too many nodes are unready.
      - alert: BellowsPodsAreWaiting
        expr: cluster_autoscaler_unschedulable_pods_count{job="bellows", type="unschedulable"} > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Pods have been waiting for nodes for 30 minutes. Their events say why.
      - alert: BellowsGroupCannotGrow
        expr: cluster_autoscaler_node_group_backoff_status{job="bellows"} == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node_group }} fails to grow. The status ConfigMap has the cause."
      - alert: BellowsGroupIsFull
        expr: |
          cluster_autoscaler_node_group_target_count{job="bellows"} >= cluster_autoscaler_node_group_max_count
            and cluster_autoscaler_node_group_max_count > cluster_autoscaler_node_group_min_count
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.node_group }} is at its maximum. bellows groups set raises it."
