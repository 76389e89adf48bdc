#pragma once

#include "net/encoding.h"
#include "tests/simulate/program.h"

namespace bellows::playground {

// A file for --record, and what must hold of it.
class Recorded {
 public:
  std::string flag() const { return "--record=" + path_; }

  // Stops the daemon. Each secret is looked for as it is, and in base64.
  void expect_exact_and_discreet(Bellows& daemon, const std::vector<std::string>& secrets) const {
    ASSERT_EQ(daemon.stop(), 0);
    const std::string bytes = read_text(path_);
    for (const std::string& secret : secrets) {
      EXPECT_FALSE(bytes.contains(secret) || bytes.contains(base64_encode(secret))) << secret;
    }
    Json report = simulated({path_});
    EXPECT_TRUE(text_at(report, {"replay"}).contains("exactly")) << report;
    EXPECT_GT(report["runs"][0]["nodes_added"], 0);
    EXPECT_GT(report["runs"][0]["nodes_removed"], 0);
  }

 private:
  TempFolder folder_;
  std::string path_ = folder_.path() / "run.rec";
};

}  // namespace bellows::playground
