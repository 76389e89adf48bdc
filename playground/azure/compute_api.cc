#include "base/text.h"
#include "playground/azure/compute_documents.h"

namespace bellows::arm {
namespace {

constexpr int kMaxCapacity = 1000;

Reply bad_parameter(const std::string& target, const std::string& message) {
  return error_reply(400, {"InvalidParameter", message}, target);
}

bool wants_view(const Exchange& exchange) {
  return lower(exchange.parameter("$expand")) == "instanceview";
}

// Finds the scale set that the path names before `handle` sees the request.
template <Reply (*handle)(Exchange&, PoolState&)>
Reply on_scale_set(Exchange& exchange) {
  PoolState* pool = exchange.cloud.compute.find_pool(exchange.names[0]);
  if (pool == nullptr || pool->spec.kind == PoolKind::kVirtualMachines) {
    return not_found("Microsoft.Compute/virtualMachineScaleSets", exchange.names[0],
                     exchange.cloud.options.resource_group);
  }
  return handle(exchange, *pool);
}

Reply list_scale_sets(Exchange& exchange) {
  Json sets = Json::array();
  for (const PoolState* pool : exchange.cloud.compute.pools()) {
    if (pool->spec.kind == PoolKind::kVirtualMachines) continue;
    sets.push_back(scale_set_document(exchange.cloud, *pool));
  }
  return paged_reply(exchange, sets);
}

Reply get_scale_set(Exchange& exchange, PoolState& pool) {
  Reply reply = json_reply(scale_set_document(exchange.cloud, pool));
  reply.headers["etag"] = etag_of(pool);
  return reply;
}

std::optional<Reply> refuse_update(Exchange& exchange, const PoolState& pool, int capacity) {
  const Compute& compute = exchange.cloud.compute;
  const std::string expected = exchange.header("if-match");
  if (!expected.empty() && expected != "*" && expected != etag_of(pool)) {
    return error_reply(
        412, {"PreconditionFailed",
              fmt::format("Etag provided in if-match header {} does not match etag {} of resource.",
                          expected, etag_of(pool))});
  }
  if (capacity < 0 || capacity > kMaxCapacity) {
    return bad_parameter("sku.capacity", "The capacity must be from 0 to 1000.");
  }
  if (capacity > pool.capacity() && compute.size_of(pool.spec).is_restricted) {
    return error_reply(409, {"SkuNotAvailable", "The requested VM size is not available here."});
  }
  if (const auto excess = compute.exceeds_quota(pool, capacity)) return error_reply(409, *excess);
  return std::nullopt;
}

Reply update_scale_set(Exchange& exchange, PoolState& pool) {
  const Json body = exchange.body();
  if (exchange.call.request.method == "PUT" && !body.contains("location")) {
    return error_reply(400, {"LocationRequired", "The location property is required."});
  }
  const Json sku = body.value("sku", Json::object());
  if (lower(sku.value("name", pool.spec.size)) != lower(pool.spec.size)) {
    return bad_parameter("sku.name", "The emulator does not change a scale set's size.");
  }
  const int capacity = sku.value("capacity", pool.capacity());
  if (auto refusal = refuse_update(exchange, pool, capacity)) return *refusal;

  if (const Tags tags = body.value("tags", pool.spec.tags); tags != pool.spec.tags) {
    pool.spec.tags = tags;
    ++pool.etag;
  }
  Compute& compute = exchange.cloud.compute;
  const OperationPtr operation = compute.operate([&](const OperationPtr& own) {
    compute.resize(pool, capacity, Loss::kCapacityLowered, own);
  });
  return with_operation(get_scale_set(exchange, pool), exchange, *operation);
}

std::optional<Reply> refuse_id(PoolState& pool, const std::string& id) {
  if (pool.spec.kind == PoolKind::kUniform && !parse_integer(id)) {
    return bad_parameter("instanceId", "Virtual Machine Scale Set VM instanceId must be a number.");
  }
  if (pool.find(id) != nullptr) return std::nullopt;
  return bad_parameter("instanceIds",
                       fmt::format("The provided instanceId {} is not an active Virtual Machine "
                                   "Scale Set VM instanceId.",
                                   id));
}

Reply act_on_instances(Exchange& exchange, PoolState& pool) {
  const Api api = exchange.call.api;
  Compute::Ids ids = exchange.call.instances;
  if (ids.empty() && api == Api::kDeleteInstances) {
    return bad_parameter("instanceIds", "Required parameter 'instanceIds' is missing (null).");
  }
  if (ids.empty()) ids = pool.ids();  // To name none is to name them all.
  for (const std::string& id : ids) {
    if (auto refusal = refuse_id(pool, id)) return *refusal;
  }
  if (api == Api::kDeallocateInstances && pool.spec.has_ephemeral_disk) {
    return error_reply(409, {"OperationNotAllowed",
                             "Operation 'deallocate' is not supported for VMs or VM Scale Set "
                             "instances using an ephemeral OS disk."});
  }

  Compute& compute = exchange.cloud.compute;
  const OperationPtr operation = compute.operate([&](const OperationPtr& own) {
    if (api == Api::kDeleteInstances) compute.remove(pool, ids, Loss::kDeleted, own);
    if (api == Api::kDeallocateInstances) compute.deallocate(pool, ids, own);
    if (api == Api::kStartInstances) compute.start(pool, ids, own);
  });
  return with_operation({202, {{"x-ms-request-charge", std::to_string(ids.size())}}}, exchange,
                        *operation);
}

Reply list_instances(Exchange& exchange, PoolState& pool) {
  Json instances = Json::array();
  for (const Vm& vm : pool.vms) {
    instances.push_back(instance_document(exchange.cloud, pool, vm, wants_view(exchange)));
  }
  return paged_reply(exchange, instances);
}

Reply machine_reply(const Exchange& exchange, const PoolState& pool, const Vm& vm,
                    decltype(vm_document) document) {
  if (lower(exchange.path).ends_with("/instanceview")) return json_reply(instance_view(pool, vm));
  return json_reply(document(exchange.cloud, pool, vm, wants_view(exchange)));
}

Reply get_instance(Exchange& exchange, PoolState& pool) {
  const std::string& id = exchange.names[1];
  if (const Vm* vm = pool.find(id)) return machine_reply(exchange, pool, *vm, instance_document);
  if (!parse_integer(id)) return *refuse_id(pool, id);
  return error_reply(404, {"NotFound", "The entity was not found in this Azure location."});
}

Reply list_vms(Exchange& exchange) {
  const std::string filter = lower(exchange.parameter("$filter"));
  if (wants_view(exchange) && filter.empty()) {
    return bad_parameter("$expand", "Instance views are listed only with a scale set filter.");
  }
  Json vms = Json::array();
  for (const PoolState* pool : exchange.cloud.compute.pools()) {
    const std::string own =
        fmt::format(" eq '{}'", lower(scale_set_id(exchange.cloud, pool->spec)));
    const bool matches = filter.contains("virtualmachinescaleset/id") && filter.ends_with(own);
    if (pool->spec.kind == PoolKind::kUniform || !(filter.empty() || matches)) continue;
    for (const Vm& vm : pool->vms) {
      vms.push_back(vm_document(exchange.cloud, *pool, vm, wants_view(exchange)));
    }
  }
  return paged_reply(exchange, vms);
}

Reply get_vm(Exchange& exchange) {
  for (PoolState* pool : exchange.cloud.compute.pools()) {
    const Vm* vm = pool->spec.kind == PoolKind::kUniform ? nullptr : pool->find(exchange.names[0]);
    if (vm != nullptr) return machine_reply(exchange, *pool, *vm, vm_document);
  }
  return not_found("Microsoft.Compute/virtualMachines", exchange.names[0],
                   exchange.cloud.options.resource_group);
}

constexpr Scope kScope = Scope::kCompute;
constexpr Route kRoutes[] = {
    {"GET", kScope, "/virtualmachinescalesets", Api::kListScaleSets, list_scale_sets},
    {"GET", kScope, "/virtualmachinescalesets/*", Api::kGetScaleSet, on_scale_set<get_scale_set>},
    {"PUT", kScope, "/virtualmachinescalesets/*", Api::kUpdateScaleSet,
     on_scale_set<update_scale_set>},
    {"PATCH", kScope, "/virtualmachinescalesets/*", Api::kUpdateScaleSet,
     on_scale_set<update_scale_set>},
    {"POST", kScope, "/virtualmachinescalesets/*/delete", Api::kDeleteInstances,
     on_scale_set<act_on_instances>},
    {"POST", kScope, "/virtualmachinescalesets/*/deallocate", Api::kDeallocateInstances,
     on_scale_set<act_on_instances>},
    {"POST", kScope, "/virtualmachinescalesets/*/start", Api::kStartInstances,
     on_scale_set<act_on_instances>},
    {"GET", kScope, "/virtualmachinescalesets/*/virtualmachines", Api::kListInstances,
     on_scale_set<list_instances>},
    {"GET", kScope, "/virtualmachinescalesets/*/virtualmachines/*", Api::kGetInstance,
     on_scale_set<get_instance>},
    {"GET", kScope, "/virtualmachinescalesets/*/virtualmachines/*/instanceview", Api::kGetInstance,
     on_scale_set<get_instance>},
    {"GET", kScope, "/virtualmachines", Api::kListVms, list_vms},
    {"GET", kScope, "/virtualmachines/*", Api::kGetVm, get_vm},
    {"GET", kScope, "/virtualmachines/*/instanceview", Api::kGetVm, get_vm},
};

}  // namespace

std::span<const Route> compute_routes() { return kRoutes; }

}  // namespace bellows::arm
