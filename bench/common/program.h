#pragma once

#include <cstdio>
#include <span>

#include "playground/host/wait.h"

namespace bellows::bench {

template <typename... Args>
void progress(fmt::format_string<Args...> format, Args&&... args) {
  fmt::print(stderr, "{}\n", fmt::format(format, std::forward<Args>(args)...));
}

// The exit status of a benchmark that takes the program's arguments, and may give up.
inline int run_main(void (*benchmark)(std::span<char*>), int argc, char** argv) {
  try {
    benchmark(std::span(argv, argc).subspan(1));
    return 0;
  } catch (const std::exception& failure) {
    progress("{}", failure.what());
    return 1;
  }
}

}  // namespace bellows::bench
