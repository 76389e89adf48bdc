#pragma once

#include <iostream>
#include <list>

#include <gtest/gtest.h>

#include "playground/cluster/control_plane.h"
#include "playground/cluster/kubelets.h"
#include "playground/cluster/workloads.h"
#include "playground/host/bellows.h"

// Waits for a condition, and ends the test if it never holds.
#define EVENTUALLY(...) \
  ASSERT_TRUE(::bellows::playground::wait_until([&] { return __VA_ARGS__; })) << #__VA_ARGS__

// Ends the test if a condition fails within a span of time.
#define THROUGHOUT(span, ...) \
  ASSERT_TRUE(::bellows::playground::holds_for(span, [&] { return __VA_ARGS__; })) << #__VA_ARGS__

namespace bellows::playground {

// The one control plane of this test program, started on first use.
inline ControlPlane& shared_control_plane() {
  static ControlPlane plane;
  return plane;
}

// An empty cluster with a scheduler, workload controllers and kubelets. A failed test prints the
// logs.
class EndToEnd : public testing::Test {
 protected:
  EndToEnd() { plane.clear(); }

  // Adds --kubeconfig, for an administrator, unless the arguments have one.
  Bellows& start_bellows(Arguments arguments, Environment environment = {}) {
    const auto is_kubeconfig = [](const std::string& a) { return a.starts_with("--kubeconfig"); };
    if (std::ranges::none_of(arguments, is_kubeconfig)) {
      arguments.push_back("--kubeconfig=" + plane.kubeconfig().string());
    }
    return started_.emplace_back(std::move(arguments), std::move(environment));
  }

  void TearDown() override {
    if (HasFailure()) {
      std::cerr << plane.logs() << plane.kubectl({"get", "nodes,pods", "-o", "wide"}).output;
      for (const Bellows& bellows : started_) std::cerr << bellows.tail(80);
    }
    started_.clear();
  }

  ControlPlane& plane = shared_control_plane();
  Api& api = plane.api();
  Kubelets kubelets{plane.kubeconfig()};

 private:
  std::list<Bellows> started_;
};

}  // namespace bellows::playground
