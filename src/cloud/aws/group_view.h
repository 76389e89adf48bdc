#pragma once

#include <optional>
#include <set>
#include <string>

#include "cloud/aws/catalog.h"
#include "cloud/aws/discovery.h"
#include "cloud/aws/launches.h"
#include "cloud/common/listing.h"

namespace bellows::aws {

// AWS's reads are eventually consistent. After this long, an old size is somebody else's doing.
inline constexpr Duration kLongestLag = 5s;

// What the groups of one account and region share.
struct Account {
  Account(HttpClient& http, Config config, Discovery discovery, Duration refresh);

  // The groups of these names, or all if there are none.
  Task<Result<std::vector<Asg>>> describe(Lane lane, std::vector<std::string> names);

  EventLoop& loop;
  Client client;
  Catalog catalog;
  Discovery discovery;
  Duration refresh;
  std::optional<Reporter> reporter;
  Signal schedule_changed;  // Some group wants to be read sooner than it did.
};

// Instances are known by their ID alone, since Nodes do not always name the zone.
ProviderId provider_id_of(std::string_view instance);

// AWS has no instance to show for a launch that failed, so the nth that is lacking gets this ID.
InstanceId unfilled_id(int number);

// What is known of one Auto Scaling group: AWS's last word, with our own writes since laid over it.
class GroupView {
 public:
  GroupView(Account& account, Asg asg);

  const Asg& asg() const { return asg_; }
  const Launches& launches() const { return launches_; }
  int unfilled() const { return std::max(0, asg_.desired - asg_.counted()); }
  std::pair<Hold, std::string> hold() const;
  bool is_described() const { return blueprint_ || !is_wanted(); }

  // False, and nothing changes, if it is older than what is known or does not show our last write.
  bool take(Asg asg, Instant asked_at);
  Task<Result<>> read();
  Task<Result<>> read_launches(Lane lane);  // Lacking the permission is a problem, and no failure.

  void wrote(int desired, const std::string& terminated = "");
  bool is_as_written() const { return written_ == asg_.desired; }
  void doubt(Error why) { doubt_ = std::move(why); }  // Until it is next read.

  void track(bool is_managed);
  bool is_managed() const { return is_managed_; }
  void report();
  void retire();
  bool is_retired() const { return is_retired_; }

 private:
  bool is_wanted() const { return is_managed_ || is_selected_; }
  bool lags(const Asg& asg) const;
  Instant since(Instant own) const;
  void follow_up();
  Task<> look_up();
  Task<> watch_launches();
  void add_instances(Group& group) const;
  Group outline() const;

  Account& account_;
  Asg asg_;
  Instant known_at_;
  std::optional<Error> doubt_;
  bool is_managed_ = false;
  bool is_selected_ = false;
  bool is_retired_ = false;

  std::optional<int> written_;
  Instant written_at_;
  std::set<int> overwritten_;
  std::set<std::string> terminated_;

  Launches launches_;
  std::optional<Error> launches_error_;
  std::optional<Blueprint> blueprint_;
  Recipe looked_up_;
  Instant looked_up_at_;

  Scope looking_up_;
  Scope reading_launches_;
};

}  // namespace bellows::aws
