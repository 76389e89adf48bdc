#include "daemon/report/logging.h"

#include <algorithm>
#include <filesystem>

#include <absl/strings/ascii.h>
#include <absl/time/time.h>
#include <nlohmann/json.hpp>
#include <spdlog/sinks/rotating_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include "base/quantity.h"

namespace bellows {
namespace {

constexpr int kDebugVerbosity = 4;
constexpr int kTraceVerbosity = 6;

// One line for each message, whatever the names and replies within it hold.
class LineFormatter final : public spdlog::formatter {
 public:
  LineFormatter(bool json, bool headers) : json_(json), headers_(headers) {}

  void format(const spdlog::details::log_msg& message, spdlog::memory_buf_t& out) override {
    const std::string_view text(message.payload.data(), message.payload.size());
    const std::string level = spdlog::level::to_string_view(message.level).data();
    const absl::Time time = absl::FromChrono(message.time);
    const auto into = std::back_inserter(out);
    if (json_) {
      using Json = nlohmann::json;
      fmt::format_to(into, R"({{"ts":{},"level":"{}","msg":{}}})", absl::ToUnixMillis(time), level,
                     Json(text).dump(-1, ' ', false, Json::error_handler_t::replace));
    } else {
      if (headers_) {
        fmt::format_to(into, "{} {:<7} ",
                       absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", time, absl::UTCTimeZone()),
                       absl::AsciiStrToUpper(level));
      }
      std::ranges::replace_copy_if(text, into, absl::ascii_iscntrl, ' ');
    }
    out.push_back('\n');
  }

  std::unique_ptr<formatter> clone() const override {
    return std::make_unique<LineFormatter>(json_, headers_);
  }

 private:
  bool json_;
  bool headers_;
};

spdlog::level::level_enum lowest_level(Severity severity) {
  constexpr std::array kLevels{spdlog::level::trace, spdlog::level::warn, spdlog::level::err,
                               spdlog::level::critical};
  return kLevels.at(std::to_underlying(severity));
}

Severity stderr_threshold(const LogOptions& options) {
  if (options.only_stderr) {
    return options.ignore_stderr_threshold ? Severity::kInfo : options.stderr_threshold;
  }
  return options.also_stderr ? std::min(options.stderr_threshold, options.also_stderr_threshold)
                             : options.stderr_threshold;
}

std::string log_file(const LogOptions& options) {
  if (options.only_stderr) return {};
  if (!options.file.empty() || options.folder.empty()) return options.file;
  return std::filesystem::path(options.folder) / "bellows.log";
}

}  // namespace

Result<> start_logging(const LogOptions& options) {
  std::vector<spdlog::sink_ptr> sinks{std::make_shared<spdlog::sinks::stderr_sink_mt>()};
  sinks.front()->set_level(lowest_level(stderr_threshold(options)));
  if (const std::string file = log_file(options); !file.empty()) {
    const std::size_t limit = options.max_file_mib > 0 ? options.max_file_mib * kMiB : SIZE_MAX;
    try {
      sinks.push_back(std::make_shared<spdlog::sinks::rotating_file_sink_mt>(file, limit, 1));
    } catch (const spdlog::spdlog_ex& error) {
      return invalid("cannot open the log file: {}", error.what());
    }
  }

  auto logger = std::make_shared<spdlog::logger>("bellows", sinks.begin(), sinks.end());
  logger->set_formatter(std::make_unique<LineFormatter>(options.json, options.headers));
  logger->set_level(options.verbosity >= kTraceVerbosity   ? spdlog::level::trace
                    : options.verbosity >= kDebugVerbosity ? spdlog::level::debug
                                                           : spdlog::level::info);
  logger->flush_on(spdlog::level::trace);
  spdlog::set_default_logger(std::move(logger));
  return {};
}

}  // namespace bellows
