// The CPU time of the GCE provider's refreshes. The emulator runs on other threads, which are not
// counted.

#include "bench/common/cpu_time.h"
#include "cloud/gce/gce.h"
#include "playground/gce/emulator.h"
#include "playground/host/wait.h"

namespace bellows {
namespace {

constexpr int kGroups = 200;
constexpr int kInstancesEach = 25;
constexpr int kQuietRefreshes = 10;

struct Listing final : GroupSink {
  void group_seen(Group group) override { instances[group.id] = group.instances.size(); }
  void group_gone(const GroupId& id) override { instances.erase(id); }
  void groups_listed(Result<> result) override { outcome = std::move(result); }
  void growth_failed(const GroupId&, Error) override {}

  std::map<GroupId, std::size_t> instances;
  std::optional<Result<>> outcome;
};

double thread_milliseconds() { return bench::in_ms(bench::cpu_time()); }

void measure() {
  gcp::Emulator google;
  for (int i = 0; i < kGroups; ++i) {
    google.add_group({.name = fmt::format("k8s-{}", i), .size = kInstancesEach});
  }
  EventLoop loop;
  HttpClient http(loop);
  Listing listing;
  const auto provider = playground::must(gce::make_provider(
      http,
      {{.environment = google.environment(), .discovery = {"mig:namePrefix=k8s-,max=100"}}, 1s}));
  int calls = 0;
  provider->time_calls([&](const CloudCall&) { ++calls; });

  double began = thread_milliseconds();
  provider->start(listing);
  while (!listing.outcome) loop.run(loop.sleep(100ms));
  const double first = thread_milliseconds() - began;
  playground::must(*listing.outcome);
  std::size_t instances = 0;
  for (const auto& entry : listing.instances) instances += entry.second;
  fmt::print("first refresh: {} groups, {} instances, {} calls, {:.0f} ms of CPU\n",
             listing.instances.size(), instances, calls, first);

  calls = 0;
  began = thread_milliseconds();
  while (calls < kQuietRefreshes) loop.run(loop.sleep(500ms));
  fmt::print("refresh at rest: {:.1f} ms of CPU, the mean of {} calls\n",
             (thread_milliseconds() - began) / calls, calls);
}

}  // namespace
}  // namespace bellows

int main() try { bellows::measure(); } catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
