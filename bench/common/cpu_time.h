#pragma once

#include <ctime>

#include "base/time.h"

namespace bellows::bench {

// Of this thread alone, so that an emulator on others is not counted.
inline Duration cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

Duration cpu_time_of(const auto& work) {
  const Duration began = cpu_time();
  work();
  return cpu_time() - began;
}

inline double in_ms(Duration time) { return 1000 * to_seconds(time); }

}  // namespace bellows::bench
