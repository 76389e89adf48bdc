#include "record/encoder.h"

#include <bit>

#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>

#include "record/format.h"
#include "record/stored.h"

namespace bellows::record {
namespace {

bool holds_outside_text(std::string_view field) {
  return field == "message" || field == "problems" || field.starts_with("why_") ||
         field.ends_with("_reason") || field == "tags" || field == "guessed_labels";
}

void put_number(std::uint64_t number, std::string& out) {
  protozero::add_varint_to_buffer(&out, number);
}

void put_bytes(std::string_view bytes, std::string& out) {
  put_number(bytes.size(), out);
  out += bytes;
}

std::string sealed(std::string_view body) {
  std::string frame;
  put_bytes(body, frame);
  for (int shift = 0; shift < 32; shift += 8) frame += static_cast<char>(checksum(body) >> shift);
  return frame;
}

}  // namespace

std::uint32_t Encoder::slot_of(std::string_view bytes, bool withhold) {
  if (bytes.empty()) return 0;
  const Slot next{static_cast<std::uint32_t>(slots_.size() + 1), withhold};
  const auto [place, is_new] = slots_.try_emplace(absl::HashOf(to_absl(bytes)), next);
  Slot& slot = place->second;
  if (is_new || (slot.is_withheld && !withhold)) {
    slot.is_withheld = withhold;
    order_is_stale_ |= !is_new;
    define(slot.number, withhold ? fmt::format("withheld-{}", slot.number) : bytes);
  }
  return slot.number;
}

void Encoder::define(std::uint32_t slot, std::string_view bytes) {
  put_number(slot, definitions_);
  put_bytes(bytes, definitions_);
}

void Encoder::put_slot(std::string_view bytes, std::string& out, bool withhold) {
  put_number(slot_of(bytes, withhold), out);
}

template <typename T>
void Encoder::put_chunk(const T& value, std::string& out) {
  std::string bytes;
  put(value, bytes);
  put_bytes(bytes, out);
}

template <typename T>
void Encoder::put(const T& value, std::string& out) {
  if constexpr (std::same_as<T, Group>) disclose_harmless_parts(value);
  if constexpr (std::same_as<T, Node> || std::same_as<T, LearnedNode>) note_values(value.labels);

  if constexpr (HasStoredForm<T>) {
    put(Stored<T>::save(value), out);
  } else if constexpr (std::same_as<T, double>) {
    put_number(std::bit_cast<std::uint64_t>(value), out);
  } else if constexpr (NamedEnum<T>) {
    put_slot(kEnumNames<T>.at(std::to_underlying(value)), out);
  } else if constexpr (std::integral<T> || std::is_enum_v<T>) {
    put_number(protozero::encode_zigzag64(static_cast<std::int64_t>(value)), out);
  } else if constexpr (std::same_as<T, std::string>) {
    put_slot(value, out, withholding_);
  } else if constexpr (std::derived_from<T, Symbol>) {
    put(value.str(), out);
  } else if constexpr (kIs<T, Interned>) {
    std::string bytes;
    put(*value, bytes);
    put_slot(bytes, out);
  } else if constexpr (kIs<T, std::optional>) {
    if (value) put_chunk(*value, out);
  } else if constexpr (kIs<T, std::expected>) {
    put_number(value.has_value(), out);
    if (!value) return put(value.error(), out);
    if constexpr (!std::is_void_v<typename T::value_type>) put(*value, out);
  } else if constexpr (kIs<T, std::variant>) {
    std::visit(
        [&]<typename Held>(const Held& held) {
          put_slot(type_name<Held>(), out);
          put(held, out);
        },
        value);
  } else if constexpr (kIs<T, std::pair>) {
    put_chunk(value.first, out);
    put_chunk(value.second, out);
  } else if constexpr (kIs<T, std::vector> || kIs<T, std::set> || kIs<T, std::map>) {
    for (const auto& item : value) put_chunk(item, out);
  } else if constexpr (std::is_aggregate_v<T>) {
    std::string fields;
    each_field(value, [&](std::string_view name, const auto& field) {
      const bool outer = std::exchange(withholding_, withholding_ || holds_outside_text(name));
      put_slot(name, fields);
      put_chunk(field, fields);
      withholding_ = outer;
    });
    std::same_as<T, Instance> ? put_slot(fields, out) : void(out += fields);
  } else {
    static_assert(false, "This type cannot be recorded: give it a Stored<> in record/stored.h");
  }
}

// Of a group's tags, these are the names and the values of settings. A provider may also have
// guessed labels from the tags.
void Encoder::disclose_harmless_parts(const Group& group) {
  std::set<std::string_view> values;
  for (const auto& [name, value] : group.tags) {
    slot_of(name, false);
    const bool is_blank = value.find_first_not_of(" \t\r\n") == std::string::npos;
    if (is_blank || setting_named_by(name, traits_)) slot_of(value, false);
    values.insert(value);
  }
  for (const auto& [key, value] : group.node_template.guessed_labels) {
    slot_of(key.str(), false);
    const bool is_from_tag = values.contains(value.str());
    slot_of(value.str(), is_from_tag);
    order_is_stale_ |= is_from_tag && keys_from_tags_.insert(key).second;
  }
  note_values(group.node_template.guessed_labels);
  note_values(group.node_template.labels);
}

void Encoder::note_values(const Labels& labels) {
  for (const auto& [key, value] : labels) {
    if (key == kHostnameLabel) continue;
    order_is_stale_ |= label_values_[key].insert(value).second && keys_from_tags_.contains(key);
  }
}

// A stand-in is the open value before it, a space, which sorts before all of a label, and a rank.
void Encoder::order_stand_ins() {
  std::set<Symbol> values;
  for (const Symbol& key : keys_from_tags_) {
    values.insert(label_values_[key].begin(), label_values_[key].end());
  }
  Symbol open;
  int rank = 0;
  for (const Symbol& value : values) {
    const auto slot = slots_.find(absl::HashOf(to_absl(value.str())));
    if (slot == slots_.end() || !slot->second.is_withheld) {
      open = value;
      rank = 0;
      continue;
    }
    const std::string text = fmt::format("{} withheld-{:06}", open, ++rank);
    const std::uint32_t number = slot->second.number;
    if (std::exchange(stand_ins_[number], text) != text) define(number, text);
  }
}

std::string Encoder::frame(const Entry& entry) {
  if (const auto* started = std::get_if<Started>(&entry)) traits_ = started->traits;
  std::string value;
  put(entry, value);
  if (std::exchange(order_is_stale_, false)) order_stand_ins();
  std::string body;
  put_bytes(std::exchange(definitions_, {}), body);
  return sealed(body + value);
}

// No definitions, no type's name, and whether it is full.
std::string Encoder::last_frame(bool is_full) {
  return sealed(std::string{0, 0, static_cast<char>(is_full)});
}

}  // namespace bellows::record
