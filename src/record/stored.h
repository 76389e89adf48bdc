#pragma once

#include <map>
#include <string>
#include <vector>

#include "control/settings.h"
#include "plan/expander.h"
#include "record/reflect.h"

namespace bellows::record {

// What stands in a recording for a type that is not stored field by field.
template <typename T>
struct Stored;

template <typename T>
concept HasStoredForm = requires(const T& value) { Stored<T>::save(value); };

template <typename T>
concept Text = std::same_as<T, std::string> || std::derived_from<T, Symbol>;

template <>
struct Stored<Duration> {
  static std::int64_t save(Duration duration) { return duration.count(); }
  static Result<Duration> load(std::int64_t count) { return Duration(count); }
};

template <>
struct Stored<Instant> {
  static Duration save(Instant instant) { return instant.time_since_epoch(); }
  static Result<Instant> load(Duration since) { return Instant(since); }
};

template <>
struct Stored<Labels> {
  using Form = std::vector<Labels::Entry>;

  static Form save(const Labels& labels) { return {labels.begin(), labels.end()}; }
  static Result<Labels> load(const Form& entries) {
    Labels labels;
    for (const auto& [key, value] : entries) labels.set(key, value);
    return labels;
  }
};

template <>
struct Stored<Priorities> {
  using Form = std::map<std::int64_t, std::vector<std::string>>;

  static Form save(const Priorities& priorities) { return priorities.patterns(); }
  static Result<Priorities> load(const Form& patterns) { return Priorities::make(patterns); }
};

// By the table of settings, whose names and forms outlast the fields.
template <>
struct Stored<GroupSettings> {
  using Form = std::map<std::string, std::string>;

  static Form save(const GroupSettings& settings) {
    Form texts;
    for (const Setting& row : all_settings()) texts.emplace(row.name, row.show(settings));
    return texts;
  }
  static Result<GroupSettings> load(const Form& texts) {
    GroupSettings settings;
    for (const auto& [name, text] : texts) {
      const Setting* row = find_setting(name);
      if (row == nullptr || text == row->show(settings)) continue;
      if (const Result<> read = row->read(text, settings); !read) return within(name, read.error());
    }
    return settings;
  }
};

}  // namespace bellows::record
