#pragma once

#include <gtest/gtest.h>

#include "kube/json.h"
#include "playground/host/bellows.h"

namespace bellows::playground {

inline const std::string kExample = BELLOWS_SOURCE_DIR "/examples/shop";

inline Finished simulate(Arguments arguments) {
  arguments.insert(arguments.begin(), "simulate");
  return run({bellows_binary(), std::move(arguments)});
}

// What it prints for scripts.
inline Json simulated(Arguments arguments) {
  arguments.emplace_back("--output=json");
  const Finished finished = simulate(std::move(arguments));
  EXPECT_EQ(finished.status, 0) << finished.errors << finished.output;
  return parse_json(finished.output).value_or(Json());
}

}  // namespace bellows::playground
