#pragma once

#include <fmt/ranges.h>

#include "cloud/aws/aws.h"
#include "cloud/unread.h"
#include "kube/json.h"
#include "playground/aws/front.h"
#include "tests/cloud/contract.h"

#define NEEDS_MOTO() \
  if (!::bellows::playground::Moto::is_installed()) GTEST_SKIP() << "run scripts/install-moto"

namespace bellows::aws {

using contract::failed_with;
using contract::succeeded;
using emulation::Fields;
using emulation::Reply;
using playground::aws_error;
using playground::AwsFront;
using playground::Moto;
using playground::must;

inline const std::string kEnabled = "k8s.io/cluster-autoscaler/enabled";
inline const std::string kTag = "k8s.io/cluster-autoscaler/node-template/";
inline const std::string kNowhere = "http://127.0.0.1:1";

// botocore's answer to each case.
inline Json ask_botocore(const std::string& question, const Json& cases) {
  const playground::TempFolder folder;
  const playground::Finished done = playground::run(
      {Moto::python(),
       {BELLOWS_SOURCE_DIR "/tests/aws/oracle.py", question, folder.write("cases", to_text(cases))},
       playground::confined_to(kNowhere)});
  if (done.status != 0) playground::give_up("{}", done.errors);
  return must(parse_json(done.output));
}

inline testing::AssertionResult mentions(const std::string& text, std::string_view part) {
  if (text.contains(part)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "\"" << text << "\" lacks \"" << part << "\"";
}

// The provider, before moto and its front.
class OnMoto : public testing::Test {
 protected:
  void SetUp() override {
    NEEDS_MOTO();
    aws.emplace();
    options.environment = aws->environment();
  }
  void TearDown() override {
    driver.provider.reset();
    if (aws) EXPECT_EQ(aws->chosen_by_aws(), chosen_by_aws);
  }

  void launch() {
    driver.launch([&](EventLoop&, HttpClient& http) { return must(make_provider(http, options)); });
    ASSERT_TRUE(driver.until([&] { return driver.listed.has_value(); }));
  }

  // Manages the groups that are selected.
  void start() {
    launch();
    ASSERT_TRUE(succeeded(*driver.listed));
    std::vector<GroupId> ids;
    for (const auto& [id, group] : driver.groups) {
      if (group.selection == Selection::kSelected) ids.push_back(id);
    }
    driver.provider->track(ids);
    ASSERT_TRUE(driver.until([&] {
      return std::ranges::none_of(ids,
                                  [&](const GroupId& id) { return is_unread(driver.group(id)); });
    }));
  }

  const Group& group(std::string_view name) const { return driver.group(GroupId(name)); }
  std::string problems(std::string_view name) const {
    return fmt::to_string(fmt::join(group(name).problems, "\n"));
  }

  void refuse(const std::string& action, const Reply& reply, int times = INT32_MAX) {
    aws->intercept(action, [reply, left = std::make_shared<int>(times)](const auto& usual) {
      return (*left)-- > 0 ? reply : usual();
    });
  }

  // Rewrites the listings of groups.
  void show(const std::string& was, const std::string& is) {
    aws->intercept("DescribeAutoScalingGroups", [=](const auto& usual) {
      Reply reply = usual();
      if (const std::size_t at = reply.body.find(was); at != std::string::npos)
        reply.body.replace(at, was.size(), is);
      return reply;
    });
  }

  contract::Driver driver;
  std::optional<AwsFront> aws;
  Options options{{.discovery = {"asg:tag=" + kEnabled}}, 200ms};
  int chosen_by_aws = 0;
  const GroupId pool{"pool"};
};

}  // namespace bellows::aws
