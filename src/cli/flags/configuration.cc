#include "cli/flags/configuration.h"

#include <algorithm>

#include "cli/flags/formats.h"

namespace bellows::cli {
namespace {

constexpr int kAny = std::numeric_limits<int>::min();

Section access(Configuration& into) {
  DaemonOptions& daemon = into.daemon;
  ProviderOptions& provider = into.provider;
  return {
      "Cluster and provider",
      {
          {"cloud-provider", provider_name(provider.name),
           "`aws`, `azure`, `clusterapi`, `externalgrpc` or `gce`. Any other provider is refused "
           "by name. Without "
           "it, a `mig:` spec or an instance group's URL in `--nodes` means `gce`."},
          {"cloud-config", text(provider.cloud_config),
           "AWS's endpoint overrides, Azure's `azure.json`, GCE's `gce.conf`, a plug-in's address "
           "and certificates, or the kubeconfig of Cluster API's management cluster."},
          {"clusterapi-cloud-config-authoritative", boolean(provider.cloud_config_is_authoritative),
           "Without `--cloud-config`, the pod's own cluster is the management cluster, even if "
           "`--kubeconfig` names another."},
          {"nodes", list(provider.nodes),
           "`MIN:MAX:NAME` of an AWS, Azure or GCE group to manage. Cluster API groups take their "
           "bounds from "
           "annotations or rules."},
          {"node-group-auto-discovery", list(provider.discovery),
           "Which groups to manage: `asg:tag=KEY,...` on AWS, `mig:namePrefix=PREFIX,...` on GCE, "
           "`label:KEY=VALUE,...` on Azure, "
           "`clusterapi:KEY=VALUE,...` on "
           "Cluster API."},
          {"regional", boolean(provider.regional),
           "On GCE, look for groups in every zone of the region."},
          {"user-agent", text(provider.user_agent), "The `User-Agent` of requests to GCE."},
          {"kubeconfig", text(daemon.cluster.kubeconfig),
           "The cluster to scale. Without it, the daemon uses its pod's service account."},
          {"kubernetes", text(daemon.cluster.server),
           "Another URL for the pod's own API server, if there is no `--kubeconfig`."},
          {"namespace", object_name(daemon.ns), "Where the ConfigMaps and the Lease are."},
          {"kube-client-qps", request_rate(daemon.client.qps),
           "Requests a second to the API server. Without it, only their concurrency and the "
           "server's 429s limit them."},
          {"kube-client-burst", integer(daemon.client.burst, 1),
           "Requests that may go at once under `--kube-client-qps`."},
          {"kube-api-content-type",
           choice({"application/vnd.kubernetes.protobuf", "application/json"},
                  [&daemon](std::size_t place) {
                    daemon.wire = place == 0 ? Wire::kProtobuf : Wire::kJson;
                  }),
           "The encoding of watches. The other choice is `application/json`."},
      }};
}

Section scale_up(Options& core, GrpcTarget& expander) {
  ScaleUpOptions& up = core.scale_up;
  Similarity& similar = up.purchase.similarity;
  return {
      "Scaling up",
      {
          {"expander", expanders(up.purchase.expanders),
           "A comma-separated chain of `least-waste`, `most-pods`, `least-nodes`, `price`, "
           "`priority`, `grpc` and `random` that picks among groups. Without it, the cheapest mix "
           "of "
           "groups is bought."},
          {"grpc-expander-url", text(expander.address),
           "The [address](plugins.md#addresses) of the `grpc` expander."},
          {"grpc-expander-cert", text(expander.authority_file),
           "The PEM file by which its TLS certificate is verified."},
          {"scan-interval", duration(core.scan_interval, 1ms),
           "The longest time between steps. Changes in the cluster bring a step at once."},
          {"frequent-loops-enabled", negated(up.only_on_scan),
           "If false, pods wait for the next `--scan-interval`."},
          {"new-pod-scale-up-delay", duration(up.new_pod_delay),
           "How old a pod must be before a node is bought for it."},
          {"expendable-pods-priority-cutoff", integer(core.expendable_cutoff, kAny),
           "Pods of a lower priority get no node and keep none."},
          {"enforce-node-group-min-size", boolean(up.enforce_min_size),
           "Raise a group that is under its minimum."},
          {"scale-up-from-zero", boolean(up.from_zero), "Act even when no node is ready."},
          {"max-nodes-per-scaleup", integer(up.purchase.max_nodes),
           "The most nodes in one purchase, or 0 for no limit."},
          {"bypassed-scheduler-names", comma_list(up.bypassed_schedulers),
           "Schedulers, comma-separated, whose pods count before they have been found "
           "unschedulable."},
          {"allowed-scheduler-names", comma_list(up.allowed_schedulers),
           "If given, nodes are bought only for the pods of these schedulers, comma-separated."},
          {"enable-proactive-scaleup", boolean(up.proactive),
           "Buy for replicas that their controller has not created yet."},
          {"pod-injection-limit", integer(up.pod_injection_limit),
           "Such replicas count only until the cluster has this many pods."},
          {"balance-similar-node-groups", boolean(up.purchase.balance),
           "Keep similar groups at the same size, as they grow and as they shrink."},
          {"balancing-ignore-label", list(similar.ignored_labels),
           "A label in which similar groups may differ."},
          {"balancing-label", list(similar.only_labels),
           "If given, groups are similar when they agree in these labels, whatever else differs."},
          {"memory-difference-ratio", number(similar.memory_ratio, 1),
           "By what share the memory capacity of similar nodes may differ."},
          {"max-allocatable-difference-ratio", number(similar.allocatable_ratio, 1),
           "By what share their allocatable resources may differ."},
          {"max-free-difference-ratio", number(similar.free_ratio, 1),
           "By what share the resources that their daemons leave free may differ."},
      }};
}

Section limits(ClusterLimits& cluster) {
  return {"Limits of the cluster",
          {
              {"max-nodes-total", integer(cluster.max_nodes), "The most nodes, or 0 for no limit."},
              {"cores-total", range(cluster.cores),
               "`MIN:MAX` of the cores of all nodes. The minimum only stops removals."},
              {"memory-total", range(cluster.memory_gib), "`MIN:MAX` of their memory, in GiB."},
              {"gpu-total", gpu_limits(cluster.gpus), "`TYPE:MIN:MAX` of their GPUs of one type."},
          }};
}

Section health(Options& core) {
  ForecastOptions& forecast = core.forecast;
  HealthOptions& failing = core.health;
  return {
      "New and failing nodes",
      {
          {"startup-taint", list(forecast.startup_taints),
           "The key of a taint that a node has only while it starts."},
          {"ignore-taint", list(forecast.startup_taints), "An older name of `--startup-taint`."},
          {"startup-taint-prefix", list(forecast.startup_taint_prefixes),
           "The beginning of the keys of such taints."},
          {"status-taint", list(forecast.status_taints),
           "The key of a taint that new nodes will not have, though present ones do."},
          {"node-info-cache-expire-time", duration(forecast.learned_lifetime),
           "How long what a real node showed of its group is trusted after the last one has gone."},
          {"max-total-unready-percentage", number(failing.max_unready_percent, 100),
           "Scaling halts while more than this share of the nodes is unready."},
          {"ok-total-unready-count", integer(failing.ok_unready_count),
           "So many unready nodes never halt it."},
          {"initial-node-group-backoff-duration", duration(failing.initial_backoff),
           "How long a group is left alone after it first fails to grow."},
          {"max-node-group-backoff-duration", duration(failing.max_backoff),
           "That time doubles with each failure, up to this."},
          {"node-group-backoff-reset-timeout", duration(failing.backoff_reset),
           "It starts over after this long without a failure."},
          {"force-delete-unregistered-nodes", boolean(failing.force_delete_unregistered),
           "Remove machines that never became nodes even if that takes the group under its "
           "minimum."},
      }};
}

Section scale_down(Configuration& into) {
  ScaleDownOptions& down = into.daemon.core.scale_down;
  DrainRules& rules = down.drain_rules;
  return {
      "Choosing nodes to remove",
      {
          {"scale-down-enabled", boolean(down.enabled), "Remove unneeded nodes."},
          {"scale-down-unready-enabled", boolean(down.unready_enabled),
           "Remove unneeded nodes that are unready too."},
          {"ignore-mirror-pods-utilization", boolean(down.ignore_mirror_utilization),
           "Leave static pods out of a node's utilisation."},
          {"skip-nodes-with-system-pods", boolean(rules.skip_system_pods),
           "A `kube-system` pod without a disruption budget keeps its node."},
          {"blocking-system-pod-distruption-timeout", duration(rules.system_pod_timeout),
           "The age at which such a pod stops keeping it."},
          {"skip-nodes-with-local-storage", boolean(rules.skip_local_storage),
           "A pod with a `hostPath`, or an `emptyDir` on disk, keeps its node."},
          {"skip-nodes-with-custom-controller-pods", boolean(rules.skip_custom_controllers),
           "A pod whose controller is missing, or not one of Kubernetes' own, keeps its node."},
          {"min-replica-count", integer(rules.min_replica_count),
           "A pod of a ReplicaSet or ReplicationController with fewer replicas keeps its node."},
          {"scale-down-delay-after-add", duration(down.delay_after_add),
           "The pause in removals after a scale-up."},
          {"scale-down-delay-after-delete", duration(down.delay_after_delete),
           "The pause after a removal."},
          {"scale-down-delay-after-failure", duration(down.delay_after_failure),
           "The pause after a removal that failed."},
          {"scale-down-delay-type-local", boolean(down.delays_per_group),
           "Those three pauses hold only the group concerned."},
          {"unremovable-node-recheck-timeout", duration(down.recheck_timeout),
           "How long a node whose pods could not move may go without another look."},
          {"max-scale-down-parallelism", integer(down.max_parallelism),
           "The most removals at once."},
          {"max-empty-bulk-delete", integer(into.max_empty_bulk_delete),
           "An older name of `--max-scale-down-parallelism`, which wins if both are given."},
          {"max-drain-parallelism", optional_integer(down.max_drain_parallelism),
           "The most drains at once. Without it, nodes drain together if they share no workload."},
          {"max-bulk-soft-taint-count", integer(down.max_soft_taints),
           "The most writes of the candidate taint at once, or 0 for no such taints."},
          {"node-deletion-candidate-ttl", duration(down.candidate_ttl),
           "At start, a candidate taint up to this old says since when its node has been "
           "unneeded."},
      }};
}

Section consolidation(ConsolidationOptions& how) {
  return {"Replacing and merging nodes",
          {
              {"consolidation-max-disrupted-nodes", integer(how.max_disrupted_nodes, 1),
               "The most nodes that moves drain at once."},
              {"consolidation-eviction-allowance", number(how.eviction_allowance, 1000),
               "How many evictions moves may make in a day for each replica of a workload."},
          }};
}

Section removal(RemovalOptions& how) {
  return {
      "Removing a node",
      {
          {"cordon-node-before-terminating", boolean(how.cordon),
           "Cordon the node as well as tainting it."},
          {"node-delete-delay-after-taint", duration(how.delay_after_taint),
           "How long the scheduler has to see the taint before the node's pods are read again."},
          {"dynamic-node-delete-delay-after-taint-enabled", boolean(how.dynamic_delay),
           "Take that time from how long taints have lately taken to show."},
          {"max-graceful-termination-sec", seconds(how.max_grace),
           "The most seconds that an evicted pod gets to stop, or 0 for its own grace period."},
          {"drain-priority-config", priority_bands(how.bands),
           "`PRIORITY:SECONDS,...` evicts pods band by band from the lowest priority, each with "
           "its own limit. It excludes `--max-graceful-termination-sec`."},
          {"max-pod-eviction-time", duration(how.max_eviction_time),
           "How long a refused eviction is tried again before the drain is given up."},
          {"daemonset-eviction-for-empty-nodes", boolean(how.evict_daemons_when_empty),
           "Evict DaemonSet pods from a node that has no others."},
          {"daemonset-eviction-for-occupied-nodes", boolean(how.evict_daemons_when_drained),
           "Evict DaemonSet pods from a node that is drained."},
          {"node-deletion-delay-timeout", duration(how.deletion_delay_timeout),
           "The longest that a `delay-deletion` annotation holds a drained node."},
          {"node-deletion-batcher-interval", duration(how.batch_interval),
           "How long a drained node waits for others of its group, to go in one call."},
      }};
}

Section group_defaults(GroupSettings& defaults) {
  Section section{"Defaults that a group can override"};
  for (const Setting& row : all_settings()) {
    if (!row.flag.empty()) section.flags.push_back({row.flag, setting(row, defaults), row.help});
  }
  return section;
}

Section election(DaemonOptions& daemon) {
  LeaseOptions& lease = daemon.lease;
  return {
      "Leader election",
      {
          {"dry-run", boolean(daemon.core.dry_run),
           "Decide beside the autoscaler in charge, take no Lease, and write nothing at all."},
          {"leader-elect", boolean(daemon.leader_elect), "Write only while holding the Lease."},
          {"leader-elect-resource-name", object_name(lease.name), "The name of the Lease."},
          {"leader-elect-resource-lock", choice({"leases"}, nullptr),
           "The kind of lock. There is no other."},
          {"leader-elect-lease-duration", duration(lease.duration),
           "How long a standby waits for a Lease that is not renewed."},
          {"leader-elect-renew-deadline", duration(lease.renew_deadline),
           "How long a leader that cannot renew goes on writing."},
          {"leader-elect-retry-period", duration(lease.retry_period), "The time between renewals."},
      }};
}

Section monitoring(DaemonOptions& daemon) {
  MonitorOptions& monitor = daemon.monitor;
  return {
      "Monitoring",
      {
          {"address", text(monitor.address), "Where `/metrics` and `/health-check` are served."},
          {"ui-address", text(daemon.ui_address),
           "Where explanations are served, or empty for nowhere. They name pods, and no client has "
           "to sign in."},
          {"ui-host", list(daemon.ui_hosts),
           "A host name under which they are served, beside `localhost` and IP addresses."},
          {"max-inactivity", duration(monitor.health.max_inactivity),
           "The health check fails this long after the last step."},
          {"max-failing-time", duration(monitor.health.max_failing_time),
           "It fails once the provider has been unable to list the groups for this long."},
          {"max-startup-time", duration(monitor.health.max_startup_time),
           "Until they are first listed, the longest of these three stands for both."},
          {"emit-per-nodegroup-metrics", boolean(monitor.per_group_metrics),
           "Add the `node_group_*` gauges."},
          {"node-removal-latency-tracking-enabled", boolean(monitor.removal_latency),
           "Add `node_removal_latency_seconds`."},
          {"debugging-snapshot-enabled", boolean(monitor.serve_snapshot),
           "Serve the model at `/snapshotz`."},
          {"record", text(daemon.recording.path),
           "A file for all that decisions rest on, which `bellows simulate` replays."},
          {"record-max-size", integer(daemon.recording.max_mib, 1),
           "The MiB at which that recording ends."},
          {"write-status-configmap", boolean(daemon.write_status),
           "Keep the status ConfigMap. Without it, nothing that it stores outlives the process."},
          {"status-config-map-name", object_name(daemon.status_name),
           "The name of that ConfigMap."},
          {"record-duplicated-events", boolean(daemon.record_duplicated_events),
           "Record an event even if the like was recorded in the last five minutes."},
      }};
}

Section logging(Configuration& into) {
  LogOptions& log = into.log;
  return {
      "Logging",
      {
          {"v", integer(log.verbosity), "Verbosity: 4 adds debug lines, and 6 trace lines.", 'v'},
          {"logging-format",
           choice({"text", "json"}, [&log](std::size_t place) { log.json = place == 1; }),
           "`text` or `json`."},
          {"skip-headers", negated(log.headers),
           "Leave the time and the severity out of text lines."},
          {"logtostderr", boolean(log.only_stderr), "Log to standard error and to no file."},
          {"stderrthreshold", severity(log.stderr_threshold),
           "The lowest severity on standard error: `INFO`, `WARNING`, `ERROR`, `FATAL`, or 0 to "
           "3."},
          {"legacy-stderr-threshold-behavior", boolean(log.ignore_stderr_threshold),
           "Under `--logtostderr`, pay no heed to `--stderrthreshold`."},
          {"log-file", text(log.file), "The file to append to under `--logtostderr=false`."},
          {"log-dir", text(log.folder), "Without `--log-file`, the folder for `bellows.log`."},
          {"log-file-max-size", integer(log.max_file_mib),
           "The MiB at which the file is rotated, or 0 for never. One old file is kept."},
          {"alsologtostderr", boolean(log.also_stderr), "Copy the file's lines to standard error."},
          {"alsologtostderrthreshold", severity(log.also_stderr_threshold),
           "The lowest severity that is copied."},
          {"version", boolean(into.print_version), "Print the version and exit."},
      }};
}

}  // namespace

FlagTable daemon_flags(Configuration& into) {
  Options& core = into.daemon.core;
  FlagTable table;
  table.push_back(access(into));
  table.push_back(scale_up(core, into.daemon.expander));
  table.push_back(limits(core.limits));
  table.push_back(health(core));
  table.push_back(scale_down(into));
  table.push_back(consolidation(core.consolidation));
  table.push_back(removal(core.removal));
  table.push_back(group_defaults(core.group_defaults));
  table.push_back(election(into.daemon));
  table.push_back(monitoring(into.daemon));
  table.push_back(logging(into));
  table.push_back(refused_flags());
  table.push_back(needless_flags());
  return table;
}

Result<> settle(Configuration& configuration, const CommandLine& line) {
  DaemonOptions& daemon = configuration.daemon;
  ScaleUpOptions& up = daemon.core.scale_up;
  ProviderOptions& provider = configuration.provider;
  provider.scan_interval = daemon.core.scan_interval;
  provider.group_defaults = daemon.core.group_defaults;
  if (provider.name.empty()) provider.name = default_provider(provider);
  if (provider.name.empty()) {
    return invalid(
        "--cloud-provider is missing; it is aws, azure, clusterapi, externalgrpc or gce");
  }
  if (line.given.contains("drain-priority-config") &&
      line.given.contains("max-graceful-termination-sec")) {
    return invalid("--drain-priority-config and --max-graceful-termination-sec exclude each other");
  }
  for (const Symbol& name : up.bypassed_schedulers) {
    if (!up.allowed_schedulers.empty() && std::ranges::count(up.allowed_schedulers, name) == 0) {
      return invalid("--allowed-scheduler-names lacks {}, which is in --bypassed-scheduler-names",
                     name);
    }
  }
  if (std::ranges::count(up.purchase.expanders, Expander::kGrpc) == 0) {
    daemon.expander = {};
  } else if (daemon.expander.address.empty() || daemon.expander.authority_file.empty()) {
    return invalid("--expander=grpc needs --grpc-expander-url and --grpc-expander-cert");
  }
  if (daemon.core.dry_run) daemon.leader_elect = false;
  daemon.ui_address_is_given = line.given.contains("ui-address");
  if (const Result<> lease = daemon.lease.check(); daemon.leader_elect && !lease) {
    return within("--leader-elect-lease-duration, -renew-deadline and -retry-period",
                  lease.error());
  }

  if (line.given.contains("max-empty-bulk-delete") &&
      !line.given.contains("max-scale-down-parallelism")) {
    daemon.core.scale_down.max_parallelism = configuration.max_empty_bulk_delete;
  }
  ConsolidationOptions& moves = daemon.core.consolidation;
  moves.has_threshold |= line.given.contains("scale-down-utilization-threshold");
  moves.has_gpu_threshold |= line.given.contains("scale-down-gpu-utilization-threshold");
  if (up.purchase.max_nodes == 0) up.purchase.max_nodes = 1'000'000;
  return {};
}

}  // namespace bellows::cli
