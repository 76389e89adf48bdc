#include "record/entry.h"

#include <fmt/ranges.h>

#include "record/stored.h"

namespace bellows::record {
namespace {

template <typename T>
std::string show(const T& value) {
  if constexpr (std::same_as<T, Instant>) {
    if (value == kNever) return "never";
    const Duration fraction = value.time_since_epoch() % 1s;
    return format_time(value) + (fraction == 0s ? "" : "+" + format_duration(fraction));
  } else if constexpr (std::same_as<T, Duration>) {
    return format_duration(value);
  } else if constexpr (std::same_as<T, Uid>) {
    return value.text();
  } else if constexpr (std::is_arithmetic_v<T> || Text<T>) {
    return fmt::format("{}", value);
  } else if constexpr (NamedEnum<T>) {
    return std::string(kEnumNames<T>.at(std::to_underlying(value)));
  } else if constexpr (std::is_enum_v<T>) {
    return fmt::to_string(std::to_underlying(value));
  } else if constexpr (HasStoredForm<T>) {
    return show(Stored<T>::save(value));
  } else if constexpr (kIs<T, std::optional> || kIs<T, Interned>) {
    return value == T() ? "none" : show(*value);
  } else if constexpr (kIs<T, std::variant>) {
    return std::visit(
        []<typename Held>(const Held& held) { return std::string(type_name<Held>()) + show(held); },
        value);
  } else if constexpr (std::ranges::range<T>) {
    std::vector<std::string> items;
    items.reserve(std::ranges::size(value));
    for (const auto& item : value) items.push_back(show(item));
    return fmt::format("[{}]", fmt::join(items, ", "));
  } else {
    std::vector<std::string> fields;
    each_field(value, [&](std::string_view name, const auto& field) {
      fields.push_back(fmt::format("{}: {}", name, show(field)));
    });
    return fmt::format("{{{}}}", fmt::join(fields, ", "));
  }
}

}  // namespace

Decided Decided::of(const Decisions& decisions) {
  Decided decided{.actions = decisions.actions, .next_step = decisions.next_step};
  for (const Notice& notice : decisions.notices) {
    decided.notices.push_back({Symbol(notice.reason), notice.object});
  }
  return decided;
}

std::vector<std::string> describe(const Decided& decided) {
  std::vector<std::string> lines;
  lines.reserve(decided.actions.size() + decided.notices.size() + 1);
  for (const Action& action : decided.actions) {
    lines.push_back(fmt::format("action {}, {}", show(action.id), show(action.what)));
  }
  for (const auto& [reason, object] : decided.notices) {
    lines.push_back(fmt::format("event {} {}", reason, object.text()));
  }
  lines.push_back("next step at " + show(decided.next_step));
  return lines;
}

}  // namespace bellows::record
