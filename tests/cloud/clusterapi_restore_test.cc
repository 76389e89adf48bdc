// A management cluster whose store is restored from a backup, so that versions go back.

#include <absl/cleanup/cleanup.h>

#include "cloud/clusterapi/clusterapi.h"
#include "tests/cloud/contract.h"
#include "tests/net/mock_server.h"

namespace bellows::contract {
namespace {

Json machine_set(int replicas, const char* version) {
  return {{"metadata",
           {{"uid", Uid{0, 1}.text()},
            {"namespace", "default"},
            {"name", "set"},
            {"resourceVersion", version}}},
          {"spec", {{"replicas", replicas}}}};
}

std::string streamed_list(const Json& object, const char* version) {
  const Json end = {
      {"metadata",
       {{"resourceVersion", version}, {"annotations", {{"k8s.io/initial-events-end", "true"}}}}}};
  return (object.is_null() ? "" : to_text({{"type", "ADDED"}, {"object", object}}) + "\n") +
         to_text({{"type", "BOOKMARK"}, {"object", end}}) + "\n";
}

TEST(ClusterApiRestore, NoOrderIsJudgedByWhatWasKnownBefore) {
  std::atomic<bool> may_reconnect = false;
  const MockServer server([&](int, const httplib::Request& request, httplib::Response& reply) {
    const Json restored = machine_set(10, "40");
    const bool is_of_sets = request.path.ends_with("/machinesets");
    if (!is_of_sets && !request.path.ends_with("/machines")) {
      reply.status = 404;
    } else if (!request.has_param("watch")) {
      reply.body = to_text({{"metadata", {{"resourceVersion", "50"}}},
                            {"items", is_of_sets ? Json::array({restored}) : Json::array()}});
    } else if (!request.has_param("sendInitialEvents")) {
      may_reconnect.wait(false);
      reply.status = 503;
    } else if (!is_of_sets || may_reconnect) {
      server.stream(reply, streamed_list(is_of_sets ? restored : Json(), "50"));
    } else {
      // With a later bookmark, since a stream that ends with nothing to show has failed.
      reply.body = streamed_list(machine_set(3, "90"), "99") + streamed_list(Json(), "100");
    }
  });
  absl::Cleanup reconnect = [&] {
    may_reconnect = true;
    may_reconnect.notify_all();
  };
  Driver driver;
  const auto client = KubeClient::connect(driver.http, {.server = server.url()}).value();
  const absl::Cleanup stop = [&] { driver.provider.reset(); };
  ASSERT_TRUE(driver.start([&](EventLoop&, HttpClient& http) {
    return clusterapi::make_provider(http, *client, {.api_version = "v1beta2"}).value();
  }));
  const GroupId id("MachineSet/default/set");
  ASSERT_EQ(driver.group(id).target, 3);

  // Four replicas would cost it six Machines.
  const Result<> grown = driver.order(GrowGroup{id, 3, 4});
  ASSERT_FALSE(grown);
  EXPECT_TRUE(grown.error().message.contains("older state")) << grown.error().message;

  std::move(reconnect).Invoke();
  EXPECT_TRUE(driver.until(
      [&] { return driver.group(id).target == 10 && driver.group(id).hold == Hold::kNone; }));
}

}  // namespace
}  // namespace bellows::contract
