#pragma once

#include <filesystem>
#include <fstream>

#include <gtest/gtest.h>
#include <unistd.h>

#include "cloud/azure/provider.h"
#include "playground/azure/emulator.h"
#include "playground/emulation/listener.h"
#include "tests/cloud/contract.h"

namespace bellows::azure {

using contract::failed_with;
using contract::succeeded;

inline testing::AssertionResult mentions(std::string_view text, std::string_view part) {
  if (text.contains(part)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << '"' << text << "\" lacks \"" << part << '"';
}

template <typename T>
testing::AssertionResult refused_for(const Result<T>& outcome, std::string_view part) {
  if (outcome) return testing::AssertionFailure() << "it succeeded";
  return mentions(outcome.error().message, part);
}

class TestFile {
 public:
  TestFile(std::string_view name, std::string_view content)
      : path(fmt::format("{}bellows-{}-{}", testing::TempDir(), getpid(), name)) {
    write(content);
  }
  ~TestFile() { std::filesystem::remove(path); }

  void write(std::string_view content) const { std::ofstream(path, std::ios::binary) << content; }

  const std::string path;
};

// The provider and an emulator. Every endpoint, the instance metadata's too, is the emulator.
class Rig : public contract::Driver {
 public:
  explicit Rig(arm::Options options = {}) : azure(std::move(options)) {
    environment["AZURE_POD_IDENTITY_AUTHORITY_HOST"] = azure.url();
  }
  ~Rig() override { provider.reset(); }

  // With the tag that the discovery spec asks for.
  GroupId add(arm::Pool pool) {
    pool.tags["autoscaled"] = "true";
    azure.add_pool(pool);
    return GroupId(pool.name);
  }

  void launch() {
    Driver::launch([this](EventLoop&, HttpClient& client) {
      Config config = load_config("", environment).value();
      config.refresh = refresh;
      return std::make_unique<AzureProvider>(
          client, config, Discovery::parse(nodes, {"label:autoscaled=true,min=0,max=300"}).value());
    });
  }
  [[nodiscard]] bool start() {
    launch();
    return until([&] { return listed && *listed; });
  }
  [[nodiscard]] bool until_hold(const GroupId& id, Hold hold) {
    return until([&] { return groups.contains(id) && group(id).hold == hold; });
  }
  [[nodiscard]] bool until_count(const GroupId& id, InstanceState state, int wanted) {
    return until([&] { return count(id, state) == wanted; });
  }

  // Puts a go-between before the emulator, for what it does not do itself. `edit` is given each
  // reply's document, on another thread.
  void rewrite(std::function<void(const arm::Request&, Json&)> edit) {
    go_between.emplace([this, edit = std::move(edit)](const arm::Request& request) {
      arm::Reply reply = azure.handle(request);
      if (auto body = parse_json(reply.body)) {
        edit(request, *body);
        reply.body = to_text(*body);
      }
      return reply;
    });
    environment["HOSTED_RESOURCE_PROXY_URL"] = go_between->url();
    environment.erase("ARM_BASE_URL_FOR_AP_CLIENT");
  }

  std::vector<int> capacities_written(const GroupId& id) const {
    std::vector<int> capacities;
    for (const arm::Call& call : azure.writes(id.str())) {
      if (call.capacity) capacities.push_back(*call.capacity);
    }
    return capacities;
  }
  bool has_lost_unnamed_machines() const {
    return std::ranges::count(azure.lost(), arm::Loss::kCapacityLowered, &arm::LostVm::cause) > 0;
  }

  arm::Emulator azure;
  std::optional<emulation::Listener> go_between;
  Environment environment = azure.environment();
  std::vector<std::string> nodes;
  Duration refresh = 1h;  // So that what a test sees was prompted, unless it shortens this.
};

}  // namespace bellows::azure
