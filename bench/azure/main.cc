// What the Azure provider spends on 200 scale sets with 5,000 instances, against the emulator.

#include "bench/common/cpu_time.h"
#include "bench/common/program.h"
#include "cloud/azure/azure.h"
#include "playground/azure/emulator.h"

namespace bellows::bench {
namespace {

using playground::give_up;
using playground::must;

constexpr int kGroups = 200;
constexpr int kInstancesEach = 25;
constexpr int kRefreshes = 20;
constexpr Duration kRefresh = 1s;  // Caches last a number of refreshes, so the work is as at 1min.

struct Reports final : GroupSink {
  void group_seen(Group group) override { instances[group.id] = group.instances.size(); }
  void group_gone(const GroupId& id) override { instances.erase(id); }
  void groups_listed(Result<> result) override { outcome = std::move(result); }
  void growth_failed(const GroupId&, Error) override {}

  std::size_t total() const {
    std::size_t sum = 0;
    for (const auto& [id, count] : instances) sum += count;
    return sum;
  }

  std::map<GroupId, std::size_t> instances;
  std::optional<Result<>> outcome;
};

void run(std::span<char*>) {
  arm::Emulator cloud;
  std::vector<GroupId> groups;
  for (int index = 0; index < kGroups; ++index) {
    const GroupId& id = groups.emplace_back(fmt::format("pool-{:03}", index));
    cloud.add_pool({.name = id.str(), .capacity = kInstancesEach, .tags = {{"scaled", "true"}}});
  }
  azure::Options options{.environment = cloud.environment(),
                         .discovery = {"label:scaled=true,min=0,max=100"}};
  options.environment["AZURE_VMSS_CACHE_TTL"] = std::to_string(kRefresh / 1s);

  EventLoop loop;
  HttpClient http(loop);
  Reports reports;
  const auto provider = must(azure::make_provider(http, options));

  fmt::print("| | Time | CPU | Calls |\n|---|--:|--:|--:|\n");
  const auto measure = [&](std::string_view name, int parts, const auto& work) {
    cloud.clear_calls();
    const Instant began = loop.now();
    const Duration cpu = cpu_time_of(work);
    fmt::print("| {} | {:.0f} ms | {:.1f} ms | {:.4g} |\n", name, in_ms(loop.now() - began) / parts,
               in_ms(cpu) / parts, static_cast<double>(cloud.calls().size()) / parts);
  };
  const auto await = [&](const auto& condition) {
    for (const Instant end = loop.now() + 5min; !condition(); loop.run(loop.sleep(20ms))) {
      if (loop.now() > end) give_up("only {} instances were reported", reports.total());
    }
  };

  measure("Start, until every instance is known", 1, [&] {
    provider->start(reports);
    await([&] { return reports.outcome.has_value(); });
    must(*reports.outcome);
    provider->track(groups);
    await([&] { return reports.total() == std::size_t{kGroups} * kInstancesEach; });
  });
  measure("A refresh at rest", kRefreshes, [&] { loop.run(loop.sleep(kRefreshes * kRefresh)); });
  measure("A growth, until it is accepted", 1, [&] {
    must(loop.run(provider->grow({groups.front(), kInstancesEach, kInstancesEach + 1})));
  });
}

}  // namespace
}  // namespace bellows::bench

int main(int argc, char** argv) {
  return bellows::bench::run_main(bellows::bench::run, argc, argv);
}
