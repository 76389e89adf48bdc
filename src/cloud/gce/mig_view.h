#pragma once

#include <optional>
#include <vector>

#include "cloud/common/listing.h"
#include "cloud/gce/catalog.h"
#include "cloud/gce/discovery.h"

namespace bellows::gce {

// What all groups share.
struct Site {
  Site(HttpClient& http, Config config, Discovery selection)
      : loop(http.loop()), compute(http, std::move(config)), discovery(std::move(selection)) {}

  EventLoop& loop;
  ComputeClient compute;
  Catalog catalog{compute};
  Discovery discovery;
  TokenBucket routine_reads{6, 250};  // It leaves room in the rate limit for the reads of orders.
  GroupSink* sink = nullptr;
  std::optional<Reporter> reporter;
};

struct Reading {
  Manager manager;
  std::vector<Instance> instances;  // In order of ID.

  std::optional<InstanceState> state_of(const InstanceId& id) const;
  int target() const { return manager.target.value_or(0); }
  int counted() const;  // The instances that count towards the target.
  bool is_settled() const;
};

// Keeps one managed instance group read and reported. Reads take turns with orders, so that no
// report shows an older state after a newer one.
class MigView {
 public:
  MigView(Site& site, ZonalName name, bool is_at_home, Manager listed);

  const ZonalName& name() const { return name_; }
  const GroupId& id() const { return selected_.id; }
  const Reading& reading() const { return reading_; }
  Group group() const;

  // News from the list of its zone, which may be older than what has been read.
  void listed(const Result<Manager>& manager);
  void track(bool is_managed);
  void node_changed(const Zone& zone, const InstanceId& instance);
  void retire() { is_retired_ = true; }  // It is gone, and reports no more.
  bool has_reported() const { return has_reported_; }

  Task<Semaphore::Permit> take_turn() { return turn_.acquire(); }

  // These need the turn.
  Task<Result<Reading>> fetch();
  Task<Result<>> adopt(Result<Reading> reading);  // And reports it.
  Task<Result<>> read() { co_return co_await adopt(co_await fetch()); }
  void expect(std::span<const InstanceId> created);

 private:
  bool is_tracked() const { return is_managed_ || selected_.selection == Selection::kSelected; }
  std::pair<Hold, std::string> restraint() const;
  void read_soon();
  Task<> keep_reading();
  Duration next_pause();
  Task<> describe_if_due(Blueprint blueprint);
  bool is_description_due(const Blueprint& blueprint) const;
  void report();

  Site& site_;
  ZonalName name_;
  Group selected_;  // As the specs leave it.
  bool is_managed_ = false;

  Reading reading_;
  Manager last_listed_;
  bool are_instances_read_ = false;
  std::optional<Error> read_error_;
  std::optional<Error> listing_error_;

  Catalog::Description description_;
  std::optional<Blueprint> described_;
  Instant describe_again_at_ = kNever;

  bool is_read_wanted_ = true;
  Duration pause_{};
  bool has_reported_ = false;
  bool is_retired_ = false;
  Semaphore turn_;
  Signal wake_;
  Scope scope_;
};

}  // namespace bellows::gce
