#include <algorithm>
#include <charconv>

#include <fmt/ranges.h>

#include "base/text.h"
#include "cli/flags/flag.h"

namespace bellows::cli {
namespace {

template <typename T>
Result<> assign(Result<T> value, T& field) {
  if (!value) return std::unexpected(value.error());
  field = *value;
  return {};
}

template <typename T>
Result<> check(const Result<T>& value) {
  return value ? Result<>() : std::unexpected(value.error());
}

template <typename T>
Value append_to(std::vector<T>& field) {
  return {"list", "", [&field](std::string_view item) {
            field.emplace_back(item);
            return Result<>();
          }};
}

}  // namespace

Result<int> parse_go_int(std::string_view text, int least) {
  std::string digits = lower(text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0));
  if (!digits.starts_with('_') && !digits.ends_with('_')) std::erase(digits, '_');
  int base = digits.starts_with('0') ? 8 : 10;
  for (const auto& [prefix, its_base] : {std::pair{"0x", 16}, {"0o", 8}, {"0b", 2}}) {
    if (!digits.starts_with(prefix)) continue;
    base = its_base;
    digits.erase(0, 2);
    break;
  }
  std::uint64_t size = 0;
  const char* end = digits.data() + digits.size();
  const auto read = std::from_chars(digits.data(), end, size, base);
  if (read.ptr != end || digits.empty()) return invalid("{:?} is not a whole number", text);
  const __int128 value = text.starts_with('-') ? -static_cast<__int128>(size) : size;
  constexpr int kMost = std::numeric_limits<int>::max();
  if (read.ec != std::errc() || value < least || value > kMost) {
    return invalid("{} is not from {} to {}", text, least, kMost);
  }
  return static_cast<int>(value);
}

Value boolean(bool& field) {
  return {"bool", fmt::to_string(field),
          [&field](std::string_view given) { return assign(parse_bool(given), field); }};
}

Value negated(bool& field) {
  return {"bool", fmt::to_string(!field), [&field](std::string_view given) {
            const auto value = parse_bool(given);
            if (value) field = !*value;
            return check(value);
          }};
}

Value text(std::string& field) {
  return {"string", field, [&field](std::string_view given) {
            field = given;
            return Result<>();
          }};
}

Value integer(int& field, int least) {
  return {"int", fmt::to_string(field), [&field, least](std::string_view given) {
            return assign(parse_go_int(given, least), field);
          }};
}

Value number(double& field, double most) {
  return {"float", fmt::to_string(field), [&field, most](std::string_view given) -> Result<> {
            const auto value = parse_number(given);
            if (value && (*value < 0 || *value > most)) {
              return invalid("{} is not from 0 to {}", given, most);
            }
            return assign(value, field);
          }};
}

Value duration(Duration& field, Duration least) {
  return {"duration", format_duration(field), [&field, least](std::string_view given) -> Result<> {
            const auto value = parse_duration(given);
            if (value && *value < least) {
              return invalid("{} is less than {}", given, format_duration(least));
            }
            return assign(value, field);
          }};
}

Value list(std::vector<std::string>& field) { return append_to(field); }

Value list(std::vector<Symbol>& field) { return append_to(field); }

Value comma_list(std::vector<Symbol>& field) {
  return {"list", "", [&field](std::string_view items) {
            if (items.empty()) return Result<>();
            for (const std::string_view item : split(items, ',')) field.emplace_back(trim(item));
            return Result<>();
          }};
}

Value setting(const Setting& row, GroupSettings& field) {
  const std::string initial = row.show(field);
  const std::string_view type = row.form.starts_with("true")         ? "bool"
                                : row.form.starts_with("a duration") ? "duration"
                                : row.form.starts_with("a number")   ? "float"
                                : row.form.starts_with("a whole")    ? "int"
                                                                     : "string";
  return {type, initial, [&row, &field](std::string_view given) { return row.read(given, field); }};
}

Value choice(std::vector<std::string_view> words, std::function<void(std::size_t)> store) {
  const std::string initial(words.front());
  return {"string", initial,
          [words = std::move(words), store = std::move(store)](std::string_view given) -> Result<> {
            const auto found = std::ranges::find(words, lower(given), lower);
            if (found == words.end()) {
              return invalid("{:?} is not one of {}; did you mean {}?", given,
                             fmt::join(words, ", "), nearest(given, words));
            }
            if (store) store(found - words.begin());
            return {};
          }};
}

Value needless(std::string_view type) {
  const auto read = [type](std::string_view given) {
    if (type == "bool") return check(parse_bool(given));
    if (type == "int") return check(parse_go_int(given));
    if (type == "float") return check(parse_number(given));
    return type == "duration" ? check(parse_duration(given)) : Result<>();
  };
  return {type, "", read, Fate::kNeedless};
}

Value refused(std::string_view type) {
  const auto read = [type](std::string_view given) -> Result<> {
    const Result<bool> asked = type == "bool" ? parse_bool(given) : !given.empty();
    if (asked.value_or(false)) return invalid("bellows lacks this feature");
    return check(asked);
  };
  return {type, "", read, Fate::kRefused};
}

}  // namespace bellows::cli
