#include "cloud/azure/roster.h"

#include "base/text.h"

namespace bellows::azure {
namespace {

using enum InstanceState;

// Failed is also what Azure says of a busy node after any failed update, and of someone's stopped
// machine after a failed start. So only a machine that never worked is given up.
InstanceState state_shown(const Vm& vm, const Definition& definition, bool is_unproven) {
  if (vm.provisioning == "deleting") return kDeleting;
  if (vm.provisioning == "creating") return kCreating;
  const bool is_on = vm.power == "running" || vm.power == "starting";
  if (vm.provisioning == "failed" && is_unproven && vm.has_view && (!is_on || vm.bootstrap_failed))
    return kFailed;
  if (vm.is_off()) return vm.is_deallocated() && definition.keeps_evicted ? kEvicted : kStopped;
  return vm.power == "starting" ? kCreating : kRunning;
}

std::string key_of(const ProviderId& id) { return id.str().substr(id.str().rfind('/') + 1); }

}  // namespace

InstanceState Roster::Entry::state() const {
  if (shown == kDeleting || (expected == kCreating && shown != kStopped)) return shown;
  return expected.value_or(shown);
}

void Roster::update(const Definition& definition, const std::vector<Vm>& vms) {
  std::map<std::string, Entry> entries;
  for (const Vm& vm : vms) {
    const std::string key = lower(vm.instance_id);
    const auto old = entries_.find(key);
    Entry entry{.is_unproven = is_read_ || vm.provisioning == "creating" || vm.power.empty()};
    if (old != entries_.end() && old->second.vm.unique_id == vm.unique_id) entry = old->second;
    entry.vm = vm;
    if (vm.provisioning == "succeeded") entry.is_unproven = false;
    entry.shown = state_shown(vm, definition, entry.is_unproven);
    entries[key] = std::move(entry);
  }
  entries_ = std::move(entries);
  capacity_ = definition.capacity.value_or(0);
  overprovisions_ = definition.overprovisions;
  is_read_ = true;
  write_off_deleting();
}

// More machines than capacity means that it has fallen for that many of those being deleted.
// This is remembered, because a later increase hides it.
void Roster::write_off_deleting() {
  auto excess = std::ssize(entries_) - capacity_;
  for (auto& [key, entry] : entries_) {
    entry.is_written_off &= entry.state() == kDeleting;
    if (entry.is_written_off) --excess;
  }
  for (auto& [key, entry] : entries_) {
    if (excess <= 0 || entry.state() != kDeleting || entry.is_written_off) continue;
    entry.is_written_off = true;
    --excess;
  }
}

void Roster::expect(const std::vector<InstanceId>& ids, InstanceState state) {
  for (const auto& id : ids) {
    if (const auto found = entries_.find(lower(id.str())); found != entries_.end())
      found->second.expected = state;
  }
}

void Roster::stop_expecting(const std::vector<InstanceId>& ids, InstanceState state) {
  for (const auto& id : ids) {
    const auto found = entries_.find(lower(id.str()));
    if (found != entries_.end() && found->second.expected == state) found->second.expected.reset();
  }
}

void Roster::note_node(const ProviderId& id) {
  if (state_of(id)) entries_.at(key_of(id)).is_unproven = false;
}

std::optional<InstanceState> Roster::state_of(const InstanceId& id) const {
  const auto found = entries_.find(lower(id.str()));
  return found == entries_.end() ? std::nullopt : std::optional(found->second.state());
}

std::optional<InstanceState> Roster::state_of(const ProviderId& id) const {
  const auto found = entries_.find(key_of(id));
  if (found == entries_.end() || id != found->second.vm.provider_id) return std::nullopt;
  return found->second.state();
}

std::string Roster::unique_id_of(const InstanceId& id) const {
  const auto found = entries_.find(lower(id.str()));
  return found == entries_.end() ? "" : found->second.vm.unique_id;
}

std::vector<Instance> Roster::instances() const {
  std::vector<Instance> instances;
  instances.reserve(entries_.size());
  for (const auto& [key, entry] : entries_) {
    instances.push_back({.id = InstanceId(entry.vm.instance_id),
                         .provider_id = ProviderId(entry.vm.provider_id),
                         .state = entry.state(),
                         .failure = entry.state() == kFailed ? entry.vm.failure : std::nullopt});
  }
  return instances;
}

int Roster::count(InstanceState state) const {
  return static_cast<int>(
      std::ranges::count(entries_, state, [](const auto& entry) { return entry.second.state(); }));
}

// With overprovisioning, Azure creates more machines than were asked for and deletes the slowest.
int Roster::spares() const {
  const int excess = static_cast<int>(entries_.size()) - count(kDeleting) - capacity_;
  return overprovisions_ ? std::clamp(excess, 0, count(kCreating)) : 0;
}

int Roster::unfilled() const {
  const auto counted = std::ranges::count(entries_, false, [](const auto& entry) {
    return entry.second.is_written_off && entry.second.state() == kDeleting;
  });
  return std::max(0, capacity_ - static_cast<int>(counted));
}

int Roster::target() const {
  return count(kCreating) + count(kRunning) + count(kFailed) + unfilled() - spares();
}

int Roster::real_capacity() const {
  const auto staying = std::ranges::count_if(
      entries_, [](const auto& entry) { return entry.second.shown != kDeleting; });
  return std::max(capacity_, static_cast<int>(staying) - spares());
}

bool Roster::is_settled() const { return count(kCreating) + count(kDeleting) + unfilled() == 0; }

}  // namespace bellows::azure
