#pragma once

#include <string>

#include "base/result.h"

namespace bellows {

enum class Severity { kInfo, kWarning, kError, kFatal };

struct LogOptions {
  int verbosity = 0;  // Debug lines from 4, trace lines from 6.
  bool json = false;
  bool headers = true;  // The time and the severity in front of each text line.

  bool only_stderr = true;  // Otherwise lines go to the file, if one is named.
  std::string file;
  std::string folder;  // Holds bellows.log when no file is named.
  int max_file_mib = 1800;
  Severity stderr_threshold = Severity::kInfo;
  bool ignore_stderr_threshold = false;  // Only when lines go to stderr alone.
  bool also_stderr = false;              // Copies the file's lines from the next threshold up.
  Severity also_stderr_threshold = Severity::kInfo;
};

// Sets up spdlog's default logger, through which all of the shell logs.
Result<> start_logging(const LogOptions& options);

}  // namespace bellows
