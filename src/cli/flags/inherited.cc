#include "base/text.h"
#include "cli/flags/configuration.h"
#include "cli/flags/formats.h"

// Upstream's flags that set nothing here.
namespace bellows::cli {
namespace {

struct Needless {
  std::string_view why;
  std::string_view flags;  // Each is name:type, and spaces part them.
};

constexpr Needless kNeedless[] = {
    {"One plan covers all groups, and its orders go out together.",
     "parallel-scale-up:bool salvo-scale-up:bool salvo-scale-up-budget:duration"},
    {"A new node is never expected to be cordoned.", "scale-from-unschedulable:bool"},
    {"A new node is always expected to run every DaemonSet that suits it.", "force-ds:bool"},
    {"Upstream cannot turn it off. Here a pod with a device claim always keeps its node and gets "
     "no new one, and its event says so.",
     "enable-dynamic-resource-allocation:bool"},
    {"Limits on attached volumes always count.", "enable-csi-node-aware-scheduling:bool"},
    {"Machines that failed to start are removed even under the group's minimum, unless "
     "`--enforce-node-group-min-size=false`.",
     "force-delete-failed-nodes:bool"},
    {"It only rewords an event, which here always names each group's objection.",
     "scaleup-simulation-for-skipped-node-groups-enabled:bool"},
    {"The Lease is in `--namespace`, where upstream keeps it whatever this says.",
     "leader-elect-resource-namespace:string"},
    {"It tunes upstream's simulation and loop, which bellows does not have.",
     "estimator:string predicate-parallelism:int fastpath-binpacking-enabled:bool "
     "max-binpacking-time:duration max-nodegroup-binpacking-duration:duration "
     "scale-down-simulation-timeout:duration max-node-skip-eval-time-tracker-enabled:bool "
     "max-bulk-soft-taint-time:duration"},
    {"It has no effect in upstream 1.36 either.",
     "scale-down-non-empty-candidates-count:int scale-down-candidates-pool-ratio:float "
     "scale-down-candidates-pool-min-count:int cluster-snapshot-parallelism:int"},
    {"It only tunes a feature that is refused.",
     "provisioning-request-initial-backoff-time:duration "
     "provisioning-request-max-backoff-time:duration "
     "provisioning-request-max-backoff-cache-size:int check-capacity-batch-processing:bool "
     "check-capacity-processor-instance:string "
     "check-capacity-provisioning-request-max-batch-size:int "
     "check-capacity-provisioning-request-batch-timebox:duration "
     "capacity-buffer-pod-dry-run-enabled:bool max-autoprovisioned-node-group-count:int"},
    {"It serves Go's profiler. Use `perf` on the process.", "profiling:bool"},
    {"It tunes Go's logging. bellows writes each line at once, to one stream and one file.",
     "vmodule:list log-flush-frequency:duration log-backtrace-at:string add-dir-header:bool "
     "skip-log-headers:bool one-output:bool log-text-split-stream:bool "
     "log-text-info-buffer-size:string log-json-split-stream:bool "
     "log-json-info-buffer-size:string"},
    {"Sizes are asked of EC2, and told from the type's name if that is not permitted.",
     "aws-use-static-instance-list:bool"},
    {"Only providers that bellows lacks read it.", "cluster-name:string async-node-groups:bool"},
    {"bellows reads a GCE group's instances when the group has changed, several groups at once.",
     "gce-concurrent-refreshes:int "
     "gce-mig-instances-min-refresh-wait-time:duration bulk-mig-instances-listing-enabled:bool"},
    {"It comes from a library that upstream links, and has nothing to do with scaling.",
     "cloud-provider-gce-lb-src-cidrs:string cloud-provider-gce-l7lb-src-cidrs:string "
     "allow-dynamic-housekeeping:bool application-metrics-count-limit:int boot-id-file:string "
     "container-hints:string containerd:string containerd-env-metadata-whitelist:string "
     "containerd-namespace:string crio-client-timeout:duration disable-root-cgroup-stats:bool "
     "docker-only:bool enable-load-reader:bool event-storage-age-limit:string "
     "event-storage-event-limit:string global-housekeeping-interval:duration "
     "housekeeping-interval:duration log-cadvisor-usage:bool machine-id-file:string "
     "max-housekeeping-interval:duration referenced-reset-interval:int "
     "storage-driver-buffer-duration:duration storage-driver-db:string "
     "storage-driver-host:string storage-driver-password:string storage-driver-secure:bool "
     "storage-driver-table:string storage-driver-user:string "
     "update-machine-info-interval:duration"},
};

}  // namespace

Section refused_flags() {
  return {
      "Refused when they ask for what bellows lacks",
      {
          {"enable-provisioning-requests", refused("bool"),
           "If true, it asks for ProvisioningRequests."},
          {"capacity-buffer-controller-enabled", refused("bool"),
           "If true, it asks for CapacityBuffers."},
          {"capacity-buffer-pod-injection-enabled", refused("bool"),
           "If true, it asks for CapacityBuffers."},
          {"capacity-quotas-enabled", refused("bool"), "If true, it asks for CapacityQuotas."},
          {"node-autoprovisioning-enabled", refused("bool"),
           "If true, it asks for groups to be created."},
          {"scheduler-config-file", refused("string"),
           "If not empty, it asks for other filters than the default scheduler's."},
          {"feature-gates", feature_gates(),
           "A gate that would change where pods fit is refused, and the others have no effect."},
      }};
}

Section needless_flags() {
  Section section{"Accepted and needless"};
  for (const auto& [why, flags] : kNeedless) {
    for (const std::string_view flag : split(flags, ' ')) {
      const auto parts = split(flag, ':');
      section.flags.push_back({parts.front(), needless(parts.back()), why});
    }
  }
  return section;
}

}  // namespace bellows::cli
