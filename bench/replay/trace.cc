#include "bench/replay/trace.h"

#include <fstream>
#include <functional>
#include <map>

#include "base/text.h"

namespace bellows::bench {
namespace {

constexpr Duration kStep = 5min;
constexpr std::int64_t kLatestSecond = 1'000'000'000;

using Row = std::pair<std::string, std::string>;

// Each line has two words.
Result<std::vector<Row>> read_rows(const std::filesystem::path& file) {
  std::ifstream stream(file);
  if (!stream) return invalid("cannot read {}", file.string());
  std::vector<Row> rows;
  for (std::string line; std::getline(stream, line);) {
    const std::string_view text = trim(line);
    const std::size_t gap = std::min(text.find(' '), text.size());
    if (!text.empty()) rows.emplace_back(text.substr(0, gap), trim(text.substr(gap)));
  }
  if (rows.empty()) return invalid("{} is empty", file.string());
  return rows;
}

std::optional<Duration> read_seconds(std::string_view text) {
  const auto seconds = parse_integer(text);
  if (!seconds || *seconds < 0 || *seconds > kLatestSecond) return std::nullopt;
  return *seconds * 1s;
}

struct Legend {
  std::map<std::string, Batch, std::less<>> sizes;
  std::map<std::string, Duration, std::less<>> lifetimes;
};

Result<Legend> read_legend(const std::filesystem::path& folder) {
  const auto sizes = read_rows(folder / "flav_map.txt");
  if (!sizes) return std::unexpected(sizes.error());
  const auto bins = read_rows(folder / "v1.interval_map.txt");
  if (!bins) return std::unexpected(bins.error());

  Legend legend;
  for (const auto& [size, letter] : *sizes) {
    const auto cores = parse_number(size.substr(0, size.find(',')));
    const auto gib = parse_number(size.substr(size.find(',') + 1));
    if (!cores || !gib) return invalid("flav_map.txt: {:?} is not cores,memory", size);
    legend.sizes[letter] = {.cores = *cores, .gib = *gib};
  }
  for (const auto& [seconds, bin] : *bins) {
    const std::optional<Duration> edge = read_seconds(seconds);
    if (!edge) return invalid("v1.interval_map.txt: {:?} is not a number of seconds", seconds);
    legend.lifetimes[bin] = std::max(*edge, kStep);
  }
  return legend;
}

}  // namespace

Result<Trace> read_trace(const std::filesystem::path& folder, int one_in) {
  const Result<Legend> legend = read_legend(folder);
  if (!legend) return std::unexpected(legend.error());
  const auto arrivals = read_rows(folder / "v1.dev.txt");
  if (!arrivals) return std::unexpected(arrivals.error());
  const auto endings = read_rows(folder / "v1.dev.c2100000.txt");
  if (!endings) return std::unexpected(endings.error());
  if (arrivals->size() != endings->size()) return invalid("the two v1.dev files differ in length");

  Trace trace;
  int tenants = 0;
  const std::optional<Duration> start = read_seconds(arrivals->front().first);
  for (std::size_t line = 0; line < arrivals->size(); ++line) {
    const auto bad = [&](std::string_view what) {
      return invalid("line {} of the v1.dev files: {}", line + 1, what);
    };
    const std::optional<Duration> time = read_seconds((*arrivals)[line].first);
    if (!time || *time - *start + kStep < trace.length) return bad("its time is out of order");
    trace.length = *time - *start + kStep;
    const std::vector<std::string_view> letters = split((*arrivals)[line].second, ',');
    const std::vector<std::string_view> ends = split((*endings)[line].second, ',');
    if (letters.size() != ends.size()) return bad("they differ in length");

    std::map<std::string_view, Batch> by_size;
    for (std::size_t i = 0; i < letters.size(); ++i) {
      if (letters[i].empty()) continue;
      if (letters[i] == "|") {
        const bool is_kept = tenants++ % one_in == 0;
        for (auto& [letter, batch] : std::exchange(by_size, {})) {
          if (is_kept) trace.batches.push_back(std::move(batch));
        }
        continue;
      }
      const auto size = legend->sizes.find(letters[i]);
      const auto bin = legend->lifetimes.find(ends[i].substr(ends[i].empty() ? 0 : 1));
      if (size == legend->sizes.end() || bin == legend->lifetimes.end()) {
        return bad(fmt::format("{:?} with {:?} is in no map", letters[i], ends[i]));
      }
      Batch& batch = by_size.try_emplace(letters[i], size->second).first->second;
      batch.arrival = *time - *start;
      batch.lifetimes.push_back(ends[i][0] == 'U' ? std::optional(bin->second) : std::nullopt);
    }
  }
  return trace;
}

}  // namespace bellows::bench
