#include "base/text.h"
#include "cloud/azure/backend.h"

namespace bellows::azure {
namespace {

// A Uniform or Flexible scale set.
class ScaleSet final : public Backend {
 public:
  ScaleSet(ArmClient& arm, const Definition& definition, bool force_delete)
      : arm_(arm),
        name_(definition.name),
        id_(definition.id),
        is_flexible_(definition.kind == PoolKind::kFlexible),
        force_delete_(force_delete) {}

  Task<Result<Reading>> read() override {
    co_await wait_for_budget(arm_.loop(), reads_);
    Reading reading;
    const auto listed = co_await arm_.list(CallKind::kRead, instances_url(), [&](const Json& vm) {
      if (!is_flexible_ ||
          lower(text_at(vm, {"properties", "virtualMachineScaleSet", "id"})) == lower(id_)) {
        reading.vms.push_back(parse_vm(vm));
      }
    });
    if (!listed) co_return std::unexpected(listed.error());

    const auto reply = co_await arm_.send({.url = url()});
    if (!reply) co_return std::unexpected(reply.error());
    reading.definition = parse_scale_set(reply->body);
    etag_ = reading.definition.etag.empty() ? reply->http.header("etag") : reading.definition.etag;
    // Azure keeps whatever a PUT leaves out.
    update_ = Json::object();
    for (const char* key : {"name", "location", "sku", "extendedLocation"}) {
      if (const Json& value = value_at(reply->body, {key}); !value.is_null()) update_[key] = value;
    }
    co_return reading;
  }

  // A Flexible scale set lists its own too, though without their states.
  Task<Result<int>> recount() override {
    int count = 0;
    const auto listed =
        co_await arm_.list(CallKind::kRead, url("/virtualMachines"), [&](const Json&) { ++count; });
    if (!listed) co_return std::unexpected(listed.error());
    co_return count;
  }

  Task<Result<Reply>> resize(int capacity) override {
    place_at(update_, {"sku", "capacity"}) = capacity;
    return arm_.send({CallKind::kResize, url(), "PUT", update_, etag_});
  }

  Task<Result<Reply>> act(Action action, std::vector<std::string> instances) override {
    Call call{CallKind::kInstanceAction, "", "POST", {{"instanceIds", instances}}};
    if (action == Action::kDelete && force_delete_) {
      call.url = url("/delete", {{"forceDeletion", "true"}});
      auto forced = co_await arm_.send(call);
      // Dedicated hosts and isolated sizes allow only a plain delete.
      if (forced || forced.error().code != "OperationNotAllowed") co_return forced;
    }
    call.url = url(action == Action::kDelete  ? "/delete"
                   : action == Action::kStart ? "/start"
                                              : "/deallocate");
    co_return co_await arm_.send(std::move(call));
  }

  TokenBucket write_budget() const override { return {4.0 / 60, 12}; }

  bool may_own(std::string_view provider_id) const override {
    const std::string name = lower(name_);
    return provider_id.contains(is_flexible_ ? "/virtualmachines/" + name + "_"
                                             : "/virtualmachinescalesets/" + name + "/");
  }

 private:
  std::string url(std::string_view below = "", Query query = {}) const {
    return arm_.compute_url(fmt::format("virtualMachineScaleSets/{}{}", url_escape(name_), below),
                            std::move(query));
  }

  std::string instances_url() const {
    if (!is_flexible_) return url("/virtualMachines", {{"$expand", "instanceView"}});
    return arm_.compute_url("virtualMachines",
                            {{"$filter", fmt::format("'virtualMachineScaleSet/id' eq '{}'", id_)},
                             {"$expand", "instanceView"}});
  }

  ArmClient& arm_;
  std::string name_;
  std::string id_;
  bool is_flexible_;
  bool force_delete_;
  TokenBucket reads_{12.0 / 60, 35};
  Json update_;
  std::string etag_;
};

}  // namespace

std::unique_ptr<Backend> scale_set_backend(ArmClient& arm, const Definition& definition,
                                           bool force_delete) {
  return std::make_unique<ScaleSet>(arm, definition, force_delete);
}

}  // namespace bellows::azure
