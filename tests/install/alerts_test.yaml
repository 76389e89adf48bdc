rule_files: [../../deploy/chart/files/alerts.yaml]
tests:
  - name: a healthy cluster raises nothing
    interval: 1m
    input_series:
      - {series: 'cluster_autoscaler_last_activity{job="bellows", activity="main"}', values: 0+60x60}
      - {series: 'cluster_autoscaler_last_activity{job="bellows", activity="mainSuccessful"}', values: 0+60x60}
      - {series: 'cluster_autoscaler_cluster_safe_to_autoscale{job="bellows"}', values: 1x60}
      - {series: 'cluster_autoscaler_unschedulable_pods_count{job="bellows", type="unschedulable"}', values: 9x10 0x50}
      - {series: 'cluster_autoscaler_node_group_backoff_status{job="bellows", node_group="fixed"}', values: 0x60}
      - {series: 'cluster_autoscaler_node_group_min_count{job="bellows", node_group="fixed"}', values: 3x60}
      - {series: 'cluster_autoscaler_node_group_max_count{job="bellows", node_group="fixed"}', values: 3x60}
      - {series: 'cluster_autoscaler_node_group_target_count{job="bellows", node_group="fixed"}', values: 3x60}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 50m, exp_samples: []}

  - name: each trouble raises its alert
    interval: 1m
    input_series:
      - {series: 'cluster_autoscaler_last_activity{job="bellows", activity="main"}', values: 0+60x60}
      - {series: 'cluster_autoscaler_cluster_safe_to_autoscale{job="bellows"}', values: 0x60}
      - {series: 'cluster_autoscaler_unschedulable_pods_count{job="bellows", type="unschedulable"}', values: 9x60}
      - {series: 'cluster_autoscaler_node_group_backoff_status{job="bellows", node_group="web"}', values: 1x60}
      - {series: 'cluster_autoscaler_node_group_min_count{job="bellows", node_group="web"}', values: 1x60}
      - {series: 'cluster_autoscaler_node_group_max_count{job="bellows", node_group="web"}', values: 3x60}
      - {series: 'cluster_autoscaler_node_group_target_count{job="bellows", node_group="web"}', values: 3x60}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 50m
        exp_samples:
          - {labels: '{alertname="BellowsIsFailing"}', value: 1}
          - {labels: '{alertname="BellowsHasHalted"}', value: 1}
          - {labels: '{alertname="BellowsPodsAreWaiting"}', value: 1}
          - {labels: '{alertname="BellowsGroupCannotGrow"}', value: 1}
          - {labels: '{alertname="BellowsGroupIsFull"}', value: 1}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 90m
        exp_samples:
          - {labels: '{alertname="BellowsHasNoLeader"}', value: 1}
