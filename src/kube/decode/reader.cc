#include "kube/decode/reader.h"

#include <bit>
#include <limits>
#include <utility>

#include <protozero/pbf_reader.hpp>
#include <simdjson.h>

namespace bellows {

using protozero::pbf_reader;
using protozero::pbf_wire_type;
using simdjson::dom::element;

struct Reader::Protobuf {
  // One pass checks the framing and notes the offsets, so no later look-up can throw.
  static Reader index(std::string_view bytes, std::optional<Error>* fault, Field field) {
    Reader reader(Wire::kProtobuf, fault);
    std::size_t checked = 0;
    try {
      for (pbf_reader fields(bytes.data(), bytes.size()); fields.next();) {
        const std::uint32_t number = fields.tag();
        fields.skip();
        if (number < reader.offsets_.size()) {
          const std::uint64_t bit = std::uint64_t{1} << number;
          if ((reader.present_ & bit) == 0) reader.offsets_[number] = checked;
          reader.repeated_ |= reader.present_ & bit;
          reader.present_ |= bit;
        }
        checked = bytes.size() - fields.length();
      }
    } catch (const protozero::exception&) {
      reader.refuse(field, "malformed protobuf");
    }
    reader.bytes_ = bytes.substr(0, checked);
    return reader;
  }

  // Visits each occurrence of a field, which must be of the given wire type.
  static void occurrences(const Reader& in, Field field, pbf_wire_type type, const auto& visit) {
    if ((in.present_ >> field.number & 1) == 0) return;
    const std::string_view rest = in.bytes_.substr(in.offsets_[field.number]);
    for (pbf_reader fields(rest.data(), rest.size()); fields.next(field.number);) {
      if (fields.wire_type() != type) return in.refuse(field, "wrong protobuf type");
      visit(fields);
      if ((in.repeated_ >> field.number & 1) == 0) return;
    }
  }

  static void chunks(const Reader& in, Field field, const auto& visit) {
    occurrences(in, field, pbf_wire_type::length_delimited, [&](pbf_reader& fields) {
      const protozero::data_view view = fields.get_view();
      visit(std::string_view(view.data(), view.size()));
    });
  }
};

struct Reader::Json {
  static Reader wrap(element value, std::optional<Error>* fault, Field field) {
    Reader reader(Wire::kJson, fault);
    if (value.is_object()) {
      reader.object_ = std::bit_cast<std::array<std::uintptr_t, 2>>(value);
    } else {
      reader.refuse(field, "not an object");
    }
    return reader;
  }

  static std::optional<element> find(const Reader& in, Field field) {
    element value;
    if (!in.object_ || std::bit_cast<element>(*in.object_).at_key(field.name).get(value) != 0 ||
        value.is_null()) {
      return std::nullopt;
    }
    return value;
  }

  template <typename T>
  static std::optional<T> as(const Reader& in, Field field, element value) {
    T typed{};
    if (value.get(typed) == 0) return typed;
    in.refuse(field, "wrong JSON type");
    return std::nullopt;
  }

  template <typename T>
  static std::optional<T> get(const Reader& in, Field field) {
    const std::optional<element> value = find(in, field);
    return value ? as<T>(in, field, *value) : std::nullopt;
  }

  // Visits the items of an array or the members of an object.
  template <typename Container>
  static void items(const Reader& in, Field field, const auto& visit) {
    if (const std::optional<Container> container = get<Container>(in, field)) {
      for (const auto item : *container) visit(item);
    }
  }

  // A quantity may be written as a number.
  static std::string quantity_text(element value) {
    return value.is_string() ? std::string(value.get_string().value_unsafe())
                             : simdjson::minify(value);
  }
};

namespace {

template <typename T>
std::optional<T> checked(const Reader& in, Field field, Result<T> parsed) {
  if (parsed) return *parsed;
  in.refuse(field, parsed.error().message);
  return std::nullopt;
}

}  // namespace

Result<> Reader::read(Wire wire, std::string_view bytes, Visit<const Reader&> visit) {
  std::optional<Error> fault;
  if (bytes.size() > std::numeric_limits<std::uint32_t>::max()) return invalid("larger than 4 GiB");
  if (wire == Wire::kProtobuf) {
    visit(Protobuf::index(bytes, &fault, "object"));
  } else {
    simdjson::dom::parser parser;
    element top;
    if (const auto error = parser.parse(bytes.data(), bytes.size()).get(top)) {
      return invalid("malformed JSON: {}", simdjson::error_message(error));
    }
    visit(Json::wrap(top, &fault, "object"));
  }
  if (fault) return std::unexpected(std::move(*fault));
  return {};
}

bool Reader::has(Field field) const {
  return is_json() ? Json::find(*this, field).has_value() : (present_ >> field.number & 1) != 0;
}

std::string_view Reader::text(Field field) const {
  if (is_json()) return Json::get<std::string_view>(*this, field).value_or("");
  std::string_view last;
  Protobuf::chunks(*this, field, [&](std::string_view chunk) { last = chunk; });
  return last;
}

std::optional<std::int64_t> Reader::integer(Field field) const {
  if (is_json()) return Json::get<std::int64_t>(*this, field);
  std::optional<std::int64_t> last;
  Protobuf::occurrences(*this, field, pbf_wire_type::varint,
                        [&](pbf_reader& fields) { last = fields.get_int64(); });
  return last;
}

std::optional<std::int32_t> Reader::int32(Field field) const {
  const std::optional<std::int64_t> wide = integer(field);
  if (!wide) return std::nullopt;
  if (std::in_range<std::int32_t>(*wide)) return static_cast<std::int32_t>(*wide);
  refuse(field, "out of range");
  return std::nullopt;
}

bool Reader::flag(Field field) const {
  return is_json() ? Json::get<bool>(*this, field).value_or(false)
                   : integer(field).value_or(0) != 0;
}

std::optional<Instant> Reader::time(Field field) const {
  if (!has(field)) return std::nullopt;
  if (is_json()) return checked(*this, field, parse_time(text(field)));
  const std::optional<std::int64_t> seconds = child(field).integer({1, field.name});
  return seconds ? std::optional(from_unix_seconds(*seconds)) : std::nullopt;
}

std::optional<Quantity> Reader::quantity(Field field) const {
  if (!has(field)) return std::nullopt;
  return checked(*this, field,
                 is_json() ? Quantity::parse(Json::quantity_text(*Json::find(*this, field)))
                           : Quantity::parse(child(field).text({1, field.name})));
}

Reader Reader::child(Field field) const {
  if (!is_json()) return Protobuf::index(text(field), fault_, field);
  const std::optional<element> value = Json::find(*this, field);
  return value ? Json::wrap(*value, fault_, field) : Reader(wire_, fault_);
}

Reader Reader::embedded(std::uint32_t number) const {
  return is_json() ? *this : child({number, "embedded struct"});
}

void Reader::each(Field field, Visit<const Reader&> visit) const {
  if (is_json()) {
    Json::items<simdjson::dom::array>(
        *this, field, [&](element item) { visit(Json::wrap(item, fault_, field)); });
  } else {
    Protobuf::chunks(*this, field,
                     [&](std::string_view chunk) { visit(Protobuf::index(chunk, fault_, field)); });
  }
}

void Reader::each_text(Field field, Visit<std::string_view> visit) const {
  if (!is_json()) return Protobuf::chunks(*this, field, visit);
  Json::items<simdjson::dom::array>(*this, field, [&](element item) {
    if (const auto text = Json::as<std::string_view>(*this, field, item)) visit(*text);
  });
}

void Reader::each_pair(Field field, Visit<std::string_view, std::string_view> visit) const {
  if (!is_json()) {
    return each(field, [&](const Reader& entry) {
      visit(entry.text({1, field.name}), entry.text({2, field.name}));
    });
  }
  Json::items<simdjson::dom::object>(*this, field, [&](simdjson::dom::key_value_pair entry) {
    const auto text = Json::as<std::string_view>(*this, field, entry.value);
    if (text) visit(entry.key, *text);
  });
}

void Reader::each_quantity(Field field, Visit<std::string_view, Quantity> visit) const {
  if (!is_json()) {
    return each(field, [&](const Reader& entry) {
      const std::optional<Quantity> amount = entry.quantity({2, field.name});
      if (amount) visit(entry.text({1, field.name}), *amount);
    });
  }
  Json::items<simdjson::dom::object>(*this, field, [&](simdjson::dom::key_value_pair entry) {
    const auto amount = checked(*this, field, Quantity::parse(Json::quantity_text(entry.value)));
    if (amount) visit(entry.key, *amount);
  });
}

void Reader::refuse(Field field, std::string_view why) const {
  if (!has_fault()) *fault_ = invalid("{}: {}", field.name, why).error();
}

}  // namespace bellows
