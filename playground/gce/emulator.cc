#include "playground/gce/emulator.h"

#include "playground/emulation/listener.h"
#include "playground/gce/compute_api.h"
#include "playground/gce/documents.h"
#include "playground/gce/identity.h"

namespace bellows::gcp {

struct Emulator::Parts {
  explicit Parts(Options chosen) : options(chosen) {}
  ~Parts() { timeline.end(); }

  Reply handle(const Request& request) {
    const auto lock = timeline.enter();
    Call call{.request = request};
    try {
      call.reply = answer(call);
    } catch (const Json::exception& error) {
      call.reply = error_reply(400, "parseError", error.what());
    }
    return log.emplace_back(std::move(call)).reply;
  }

  Reply answer(Call& call) {
    auto carry_out = identity.route(call);
    if (!carry_out) {
      carry_out = route_compute(compute, options, call);
      if (!carry_out) return error_reply(404, "notFound", "There is no such project or method");
      if (!identity.accepts(call.request, "https://www.googleapis.com/auth/compute")) {
        return error_reply(401, "authError", "Request had invalid authentication credentials.");
      }
    }
    const auto fault = std::ranges::find_if(faults, [&](const Fault& one) {
      return one.times != 0 && call.method.ends_with(one.method) &&
             (one.resource.empty() || one.resource == call.resource);
    });
    if (fault == faults.end()) return carry_out();
    if (fault->times) --*fault->times;
    if (fault->takes_effect) carry_out();
    return error_reply(fault->status, fault->reason, "An injected " + fault->reason);
  }

  template <typename Job>
  auto with_group(const std::string& name, const Job& job) {
    const auto lock = timeline.enter();
    return job(compute.groups.at(name));
  }

  Options options;
  emulation::Timeline timeline;
  Compute compute{options, timeline};
  Identity identity;
  std::vector<Fault> faults;
  std::vector<Call> log;
  emulation::Listener listener{[this](const Request& request) { return handle(request); }};
};

Emulator::Emulator(Options options) : parts_(std::make_unique<Parts>(options)) {}
Emulator::~Emulator() = default;

std::string Emulator::url() const { return parts_->listener.url(); }

Fields Emulator::environment() const {
  return {{"GCE_METADATA_HOST", url().substr(url().rfind('/') + 1)},
          {"CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE", url() + "/compute/v1/"}};
}

std::string Emulator::add_group(GroupSpec group) {
  const auto lock = parts_->timeline.enter();
  std::string link = group_url(group);
  parts_->compute.add_group(std::move(group));
  return link;
}

void Emulator::remove_group(const std::string& name) {
  const auto lock = parts_->timeline.enter();
  parts_->compute.remove_group(name);
}

// A template never changes, so the group gets a new one.
void Emulator::edit_group(const std::string& name, const std::function<void(GroupSpec&)>& edit) {
  parts_->with_group(name, [&](GroupState& group) {
    edit(group.spec);
    ++group.template_version;
  });
}

void Emulator::resize(const std::string& name, int size) {
  parts_->with_group(name, [&](GroupState& group) { parts_->compute.resize(group, size); });
}

void Emulator::suspend(const std::string& group, const std::string& instance) {
  parts_->with_group(group, [&](GroupState& state) {
    state.vms.at(instance).status = "SUSPENDED";
    --state.spec.size;
  });
}

void Emulator::set_trouble(const std::string& group, Trouble trouble) {
  parts_->with_group(group, [&](GroupState& state) {
    state.trouble = std::move(trouble);
    parts_->compute.attempt_again(state);
  });
}

void Emulator::preempt(const std::string& group, const std::string& instance) {
  parts_->with_group(group, [&](GroupState& state) { parts_->compute.preempt(state, instance); });
}

void Emulator::set_timing(Timing timing) {
  const auto lock = parts_->timeline.enter();
  parts_->options.timing = timing;
}

void Emulator::settle() { parts_->timeline.settle(); }

void Emulator::revoke_tokens() {
  const auto lock = parts_->timeline.enter();
  parts_->identity.revoke_tokens();
}

void Emulator::inject(Fault fault) {
  const auto lock = parts_->timeline.enter();
  parts_->faults.push_back(std::move(fault));
}

void Emulator::clear_faults() {
  const auto lock = parts_->timeline.enter();
  parts_->faults.clear();
}

GroupSpec Emulator::group(const std::string& name) const {
  return parts_->with_group(name, [](const GroupState& group) { return group.spec; });
}

std::vector<Vm> Emulator::vms(const std::string& group) const {
  return parts_->with_group(group, [](const GroupState& state) {
    std::vector<Vm> all;
    all.reserve(state.vms.size());
    for (const auto& entry : state.vms) all.push_back(entry.second);
    return all;
  });
}

int Emulator::picked_victims() const {
  const auto lock = parts_->timeline.enter();
  return parts_->compute.picked_victims;
}

std::vector<Call> Emulator::calls(std::string_view method_suffix) const {
  const auto lock = parts_->timeline.enter();
  std::vector<Call> chosen;
  std::ranges::copy_if(parts_->log, std::back_inserter(chosen),
                       [&](const Call& call) { return call.method.ends_with(method_suffix); });
  return chosen;
}

}  // namespace bellows::gcp
