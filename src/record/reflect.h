#pragma once

#include <array>
#include <string_view>
#include <type_traits>
#include <utility>

// The names of fields, types and enumerators, as the compiler knows them.
namespace bellows::record {

#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wc++26-extensions"
#pragma clang diagnostic ignored "-Wundefined-var-template"
#pragma clang diagnostic ignored "-Wundefined-internal"

namespace detail {

// Of "... [T = a::b::c]" or "... [P = &a.b.c]", the "c".
consteval std::string_view last_name(std::string_view signature) {
  signature.remove_suffix(1);
  return signature.substr(signature.find_last_of(".: ") + 1);
}

template <auto Value>
consteval std::string_view value_name() {
  return last_name(__PRETTY_FUNCTION__);
}

template <typename T>
extern const T kSpecimen;

template <typename T, std::size_t Place>
consteval auto field_address() {
  const auto& [... fields] = kSpecimen<T>;
  return &fields...[Place];
}

}  // namespace detail

template <typename T>
consteval std::string_view type_name() {
  return detail::last_name(__PRETTY_FUNCTION__);
}

// Calls visit(name, field) for each field of a plain struct.
template <typename T>
void each_field(T& object, auto&& visit) {
  auto& [... fields] = object;
  static constexpr auto kNames = []<std::size_t... Place>(std::index_sequence<Place...>) {
    return std::array<std::string_view, sizeof...(Place)>{
        detail::value_name<detail::field_address<std::remove_const_t<T>, Place>()>()...};
  }(std::make_index_sequence<sizeof...(fields)>());
  [[maybe_unused]] std::size_t place = 0;
  (visit(kNames[place++], fields), ...);
}

#pragma clang diagnostic pop

// By value. One that has no name reads as a number.
template <typename Enum>
inline constexpr auto kEnumNames = []<std::size_t... Value>(std::index_sequence<Value...>) {
  return std::array{detail::value_name<static_cast<Enum>(Value)>()...};
}(std::make_index_sequence<48>());

// As opposed to a number that has a type of its own, such as an ID.
template <typename T>
concept NamedEnum = std::is_scoped_enum_v<T> &&
                    (kEnumNames<T>[0].starts_with('k') || kEnumNames<T>[1].starts_with('k'));

template <typename T, template <typename...> typename Template>
inline constexpr bool kIs = false;
template <template <typename...> typename Template, typename... Args>
inline constexpr bool kIs<Template<Args...>, Template> = true;

}  // namespace bellows::record
