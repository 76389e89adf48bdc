#pragma once

#include "cloud/gce/gce.h"
#include "playground/gce/emulator.h"
#include "playground/host/scratch.h"
#include "tests/cloud/contract.h"
#include "tests/gce/published_api.h"

#define UNTIL(...) ASSERT_TRUE(driver.until([&] { return __VA_ARGS__; })) << #__VA_ARGS__

namespace bellows::gce {

using contract::failed_with;
using contract::succeeded;
using enum InstanceState;
using Texts = std::vector<std::string>;

// The provider on the emulator. Every test also checks that Google was never left to choose
// machines to destroy, and, given the discovery document, that every call keeps to it.
class OnGoogle : public testing::Test {
 protected:
  void TearDown() override {
    driver.provider.reset();
    EXPECT_EQ(google.picked_victims(), 0);
    if (!gcp::has_published_api()) return;
    for (const gcp::Call& call : google.calls()) {
      if (!call.method.contains('.')) continue;
      EXPECT_EQ(gcp::departures_of(call), Texts()) << call.method;
    }
  }

  GroupId add(gcp::GroupSpec group) { return GroupId(google.add_group(std::move(group))); }

  // Waits for the first listing, and returns its outcome.
  Result<> start() {
    if (auto made = make_provider(driver.http, options); !made)
      return std::unexpected(made.error());
    driver.launch(
        [&](EventLoop&, HttpClient& http) { return make_provider(http, options).value(); });
    EXPECT_TRUE(driver.until([&] { return driver.listed.has_value(); }));
    return driver.listed.value_or(invalid("nothing was listed"));
  }

  std::string refusal() {
    const Result<> outcome = start();
    return outcome ? "" : outcome.error().message;
  }

  const Group& group(const GroupId& id) const { return driver.group(id); }
  std::size_t calls(std::string_view method) const { return google.calls(method).size(); }

  playground::TempFolder folder;
  gcp::Emulator google;
  Options options{
      {.environment = google.environment(), .discovery = {"mig:namePrefix=k8s-,min=0,max=10"}}, 1s};
  contract::Driver driver;
};

inline bool any_contains(const Texts& texts, std::string_view part) {
  return std::ranges::any_of(texts, [&](const std::string& text) { return text.contains(part); });
}

}  // namespace bellows::gce
