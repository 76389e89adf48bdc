#include "cli/flags/formats.h"

#include <algorithm>

#include <re2/re2.h>

#include "base/text.h"

namespace bellows::cli {
namespace {

Result<Range> parse_range(std::string_view text) {
  const auto parts = split(text, ':');
  const auto min = parse_integer(parts.front());
  const auto max = parse_integer(parts.back());
  if (parts.size() != 2 || !min || !max || *min < 0 || *max < *min) {
    return invalid("{:?} is not MIN:MAX with 0 <= MIN <= MAX, such as 0:64", text);
  }
  return Range{*min, *max};
}

// Whether this would make upstream's scheduler judge pods otherwise than bellows does.
bool changes_filters(std::string_view gate, bool on) {
  if (on) {
    return gate == "AllAlpha" || gate == "TaintTolerationComparisonOperators" ||
           gate == "DynamicResourceAllocation" || gate.starts_with("DRA");
  }
  return gate == "AllBeta" || gate == "PodLevelResources" ||
         gate == "InPlacePodLevelResourcesVerticalScaling" ||
         gate == "MatchLabelKeysInPodTopologySpread";
}

}  // namespace

Value range(Range& field) {
  return {"string", fmt::format("{}:{}", field.min, field.max),
          [&field](std::string_view given) -> Result<> {
            const auto value = parse_range(given);
            if (!value) return std::unexpected(value.error());
            field = *value;
            return {};
          }};
}

Value gpu_limits(std::vector<ClusterLimits::Gpu>& field) {
  return {"list", "", [&field](std::string_view given) -> Result<> {
            const std::size_t colon = given.find(':');
            const auto count = parse_range(given.substr(colon + 1));
            if (!count || colon == 0) {
              return invalid("{:?} is not TYPE:MIN:MAX with 0 <= MIN <= MAX", given);
            }
            field.push_back({Symbol(given.substr(0, colon)), *count});
            return {};
          }};
}

Value expanders(std::vector<Expander>& field) {
  return {"string", "", [&field](std::string_view given) -> Result<> {
            auto chain = parse_expanders(given);
            if (!chain) return std::unexpected(chain.error());
            field = *std::move(chain);
            return {};
          }};
}

Value priority_bands(std::vector<RemovalOptions::Band>& field) {
  return {"string", "", [&field](std::string_view given) -> Result<> {
            if (given.empty()) return {};
            for (const std::string_view band : split(given, ',')) {
              std::int32_t priority = 0;
              int grace = 0;
              static const RE2 kBand(R"(\s*([-+]?\d+):(\d+)\s*)");
              if (!RE2::FullMatch(std::string(band), kBand, &priority, &grace)) {
                return invalid("{:?} is not PRIORITY:SECONDS, such as 1000:60", band);
              }
              field.push_back({priority, std::chrono::seconds(grace)});
            }
            std::ranges::stable_sort(field, {}, &RemovalOptions::Band::priority);
            return {};
          }};
}

Value seconds(Duration& field) {
  return {"int", fmt::to_string(field / 1s), [&field](std::string_view given) -> Result<> {
            const auto value = parse_go_int(given, 0);
            if (!value) return std::unexpected(value.error());
            field = std::chrono::seconds(*value);
            return {};
          }};
}

Value optional_integer(std::optional<int>& field) {
  return {"int", "",
          [&field](std::string_view given) { return integer(field.emplace()).read(given); }};
}

Value request_rate(double& field) {
  return {"float", "", [&field](std::string_view given) -> Result<> {
            const auto value = parse_number(given);
            if (!value) return std::unexpected(value.error());
            field = std::max(*value, 0.0);  // A negative rate is how Go's client says "no limit".
            return {};
          }};
}

Value severity(Severity& field) {
  return choice({"INFO", "WARNING", "ERROR", "FATAL", "0", "1", "2", "3"},
                [&field](std::size_t place) { field = static_cast<Severity>(place % 4); });
}

Value object_name(std::string& field) {
  return {"string", field, [&field](std::string_view given) -> Result<> {
            static const RE2 kName("[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?");
            if (!RE2::FullMatch(std::string(given), kName)) {
              return invalid("{:?} is not a name of lower-case letters, digits, - and .", given);
            }
            field = given;
            return {};
          }};
}

Value feature_gates() {
  const auto read = [](std::string_view given) -> Result<> {
    for (const std::string_view pair : split(given, ',')) {
      if (trim(pair).empty()) continue;
      const auto parts = split(pair, '=');
      const auto on = parse_bool(trim(parts.back()));
      if (parts.size() != 2 || !on) return invalid("{:?} is not GATE=true or GATE=false", pair);
      if (changes_filters(trim(parts.front()), *on)) return invalid("bellows lacks {}", pair);
    }
    return {};
  };
  return {"list", "", read, Fate::kRefused};
}

}  // namespace bellows::cli
