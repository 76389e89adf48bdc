#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include <absl/functional/function_ref.h>

#include "base/quantity.h"
#include "base/result.h"
#include "base/symbol.h"
#include "base/time.h"
#include "kube/resource.h"

namespace bellows {

// A field of an API object, as generated.proto numbers it and as JSON names it.
struct Field {
  constexpr Field(std::uint32_t proto_number, std::string_view json_name)
      : number(proto_number), name(json_name) {}
  constexpr Field(const char* json_name) : name(json_name) {}  // Custom resources are JSON only.

  std::uint32_t number = 0;  // Under 64.
  std::string_view name;
};

// One message of an API object, in either encoding, read in place and in any order. What is never
// asked for is never parsed.
//
// An absent or null field reads as empty. So does a malformed one, which is also noted as the
// fault of the whole object. Readers and the views they return last as long as the call to `read`.
class Reader {
 public:
  template <typename... Args>
  using Visit = absl::FunctionRef<void(Args...)>;

  // Gives the top message to `visit`, and returns the first fault that was met. Protobuf is the
  // bare message, without the "k8s" envelope.
  static Result<> read(Wire wire, std::string_view bytes, Visit<const Reader&> visit);

  // Protobuf writes every field that is not a pointer in Go, so ask this of pointers only.
  bool has(Field field) const;

  std::string_view text(Field field) const;
  Symbol symbol(Field field) const { return Symbol(text(field)); }
  std::optional<std::int64_t> integer(Field field) const;
  std::optional<std::int32_t> int32(Field field) const;
  bool flag(Field field) const;
  std::optional<Instant> time(Field field) const;
  std::optional<Quantity> quantity(Field field) const;

  Reader child(Field field) const;
  Reader embedded(std::uint32_t number) const;  // A struct that JSON writes inline.

  // Lists.
  void each(Field field, Visit<const Reader&> visit) const;
  void each_text(Field field, Visit<std::string_view> visit) const;

  // Maps.
  void each_pair(Field field, Visit<std::string_view, std::string_view> visit) const;
  void each_quantity(Field field, Visit<std::string_view, Quantity> visit) const;

  // Notes a fault in a field's value. The first one is kept.
  void refuse(Field field, std::string_view why) const;
  bool has_fault() const { return fault_->has_value(); }

 private:
  struct Protobuf;
  struct Json;

  Reader(Wire wire, std::optional<Error>* fault) : wire_(wire), fault_(fault) {}
  bool is_json() const { return wire_ == Wire::kJson; }

  Wire wire_;
  std::optional<Error>* fault_;

  // JSON: simdjson's handle to the object, kept opaque so that its header stays out of this one.
  std::optional<std::array<std::uintptr_t, 2>> object_;

  // Protobuf: where each field that is present first occurs.
  std::string_view bytes_;
  std::uint64_t present_ = 0;
  std::uint64_t repeated_ = 0;
  std::array<std::uint32_t, 64> offsets_;
};

}  // namespace bellows
