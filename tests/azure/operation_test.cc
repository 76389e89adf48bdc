// The forms of a long operation that Azure's SDK follows, and the emulator does not send.

#include "cloud/azure/operation.h"

#include <atomic>

#include "tests/azure/rig.h"

namespace bellows::azure {
namespace {

Json resource_in(const char* state) { return {{"properties", {{"provisioningState", state}}}}; }

struct Operation : testing::Test {
  Result<> outcome(Reply accepted) {
    rig.environment["HOSTED_RESOURCE_PROXY_URL"] = server.url();
    const Config config = load_config("", rig.environment).value();
    ArmClient client(rig.http, config);
    return rig.loop.run(with_timeout(rig.loop, 60s, follow(client, std::move(accepted))));
  }
  Reply located_at(const char* path) const { return {{202, {{"location", server.url() + path}}}}; }

  arm::Reply answer(const arm::Request& request) {
    if (request.target == "/moving") return {202, {{"location", server.url() + "/moved"}}};
    if (request.target == "/moved") return {204};
    return {.body = to_text(resource_in(polls++ == 0 ? "Updating" : "Failed"))};
  }

  std::atomic<int> polls = 0;
  emulation::Listener server{[this](const arm::Request& request) { return answer(request); }};
  Rig rig;
};

TEST_F(Operation, EndsInEitherSpelling) {
  EXPECT_TRUE(succeeded(outcome_of({{"status", "Completed"}}).value()));
  EXPECT_EQ(outcome_of({{"status", "Cancelled"}}).value().error().code, kPreempted);
}

TEST_F(Operation, IsFollowedToANewLocation) {
  EXPECT_TRUE(succeeded(outcome(located_at("/moving"))));
}

TEST_F(Operation, HasNotSucceededWhileItsResourceSaysOtherwise) {
  EXPECT_TRUE(refused_for(outcome(located_at("/resource")), "failed"));
  EXPECT_EQ(polls, 2);
  EXPECT_TRUE(refused_for(outcome({{200}, resource_in("Failed")}), "failed"));
  EXPECT_TRUE(refused_for(outcome({{201}, resource_in("Updating")}), "no URL"));
  EXPECT_TRUE(succeeded(outcome({{200}, resource_in("Succeeded")})));
  EXPECT_TRUE(succeeded(outcome({{204}})));
}

}  // namespace
}  // namespace bellows::azure
