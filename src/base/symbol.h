#pragma once

#include <compare>
#include <string>
#include <string_view>

#include <absl/strings/string_view.h>
#include <fmt/format.h>

#include "base/interned.h"

namespace bellows {

// Debian's Abseil has a string view of its own.
inline absl::string_view to_absl(std::string_view text) { return {text.data(), text.size()}; }
inline std::string_view to_std(absl::string_view text) { return {text.data(), text.size()}; }

// An interned string. Equality costs a word; order is that of the text.
class Symbol {
 public:
  Symbol() = default;
  explicit Symbol(std::string_view text) : text_(Interned<std::string>::from_key(to_absl(text))) {}

  const std::string& str() const { return *text_; }
  bool empty() const { return text_.empty(); }

  BELLOWS_VALUE(Symbol, text_)
  bool operator==(std::string_view text) const { return str() == text; }
  std::strong_ordering operator<=>(const Symbol& other) const {
    return *this == other ? std::strong_ordering::equal : str() <=> other.str();
  }

 private:
  Interned<std::string> text_;
};

// A symbol that names one kind of thing, and cannot be mistaken for another.
template <typename Tag>
struct Name : Symbol {
  using Symbol::Symbol;
  explicit Name(Symbol symbol) : Symbol(std::move(symbol)) {}
};

}  // namespace bellows

template <std::derived_from<bellows::Symbol> T>
struct fmt::formatter<T> : fmt::formatter<std::string_view> {
  auto format(const T& symbol, format_context& context) const {
    return formatter<std::string_view>::format(symbol.str(), context);
  }
};
