#include "record/recording.h"

#include <bit>

#include <protozero/varint.hpp>

#include "record/format.h"
#include "record/stored.h"

namespace bellows::record {
namespace {

// A few slots can stand for an enormous value.
constexpr std::size_t kMostBytesInEntry = std::size_t{64} << 20;

// These two stay within this file, where they spare each step of the descent a check.
struct Damaged : std::exception {};
struct UnknownAlternative : std::exception {};

std::uint64_t take_number(std::string_view& in) try {
  const char* next = in.data();
  const std::uint64_t number = protozero::decode_varint(&next, in.data() + in.size());
  in.remove_prefix(next - in.data());
  return number;
} catch (const protozero::exception&) {
  throw Damaged();
}

std::string_view take_bytes(std::string_view& in, std::uint64_t count) {
  if (count > in.size()) throw Damaged();
  return std::exchange(in, in.substr(count)).substr(0, count);
}

std::string_view take_chunk(std::string_view& in) { return take_bytes(in, take_number(in)); }

std::optional<std::string_view> take_frame(std::string_view& in) try {
  const std::string_view body = take_chunk(in);
  std::uint32_t sum = 0;
  for (const unsigned char byte : take_bytes(in, 4)) sum = sum >> 8 | std::uint32_t{byte} << 24;
  return sum == checksum(body) ? std::optional(body) : std::nullopt;
} catch (const Damaged&) {
  return std::nullopt;
}

// The mirror of Encoder::put.
class Decoder {
 public:
  Decoder(std::span<const std::string_view> slots, std::set<std::string>& unknown)
      : slots_(slots), unknown_(unknown) {}

  template <typename T>
  T get(std::string_view in) {
    T value{};
    read(in, value);
    return value;
  }

 private:
  std::string_view take_slot(std::string_view& in) {
    const std::uint64_t slot = take_number(in);
    if (slot >= slots_.size()) throw Damaged();
    spend(slots_[slot].size());
    return slots_[slot];
  }

  void spend(std::size_t bytes) {
    if (bytes > budget_) throw Damaged();
    budget_ -= bytes;
  }

  void note_unknown(std::string_view type, std::string_view name) {
    unknown_.insert(fmt::format("{}.{:.60}", type, name));
  }

  template <typename... Held>
  void read_variant(std::string_view in, std::variant<Held...>& value) {
    const std::string_view name = take_slot(in);
    const bool is_known = ((name == type_name<Held>() && (value = get<Held>(in), true)) || ...);
    if (is_known) return;
    unknown_.emplace(name.substr(0, 60));
    throw UnknownAlternative();
  }

  template <typename T>
  void read_struct(std::string_view in, T& value) {
    while (!in.empty()) {
      const std::string_view name = take_slot(in);
      const std::string_view bytes = take_chunk(in);
      bool is_known = false;
      each_field(value, [&](std::string_view candidate, auto& field) {
        if (candidate != name) return;
        read(bytes, field);
        is_known = true;
      });
      if (!is_known) note_unknown(type_name<T>(), name);
    }
  }

  template <typename T>
  void read(std::string_view in, T& value) {
    if constexpr (HasStoredForm<T>) {
      Result<T> loaded = Stored<T>::load(get<decltype(Stored<T>::save(value))>(in));
      if (!loaded) throw Damaged();
      value = *std::move(loaded);
    } else if constexpr (std::same_as<T, double>) {
      value = std::bit_cast<double>(take_number(in));
    } else if constexpr (NamedEnum<T>) {
      const std::string_view name = take_slot(in);
      const auto found = std::ranges::find(kEnumNames<T>, name);
      if (found == kEnumNames<T>.end() || !name.starts_with('k')) {
        return note_unknown(type_name<T>(), name);
      }
      value = static_cast<T>(found - kEnumNames<T>.begin());
    } else if constexpr (std::integral<T> || std::is_enum_v<T>) {
      value = static_cast<T>(protozero::decode_zigzag64(take_number(in)));
    } else if constexpr (Text<T>) {
      value = T(take_slot(in));
    } else if constexpr (kIs<T, Interned>) {
      value = T(get<std::remove_cvref_t<decltype(*value)>>(take_slot(in)));
    } else if constexpr (kIs<T, std::optional>) {
      value = in.empty() ? T() : get<typename T::value_type>(take_chunk(in));
    } else if constexpr (kIs<T, std::expected>) {
      if (take_number(in) == 0) {
        value = std::unexpected(get<Error>(in));
      } else if constexpr (!std::is_void_v<typename T::value_type>) {
        value = get<typename T::value_type>(in);
      }
    } else if constexpr (kIs<T, std::variant>) {
      read_variant(in, value);
    } else if constexpr (kIs<T, std::pair>) {
      read(take_chunk(in), value.first);
      read(take_chunk(in), value.second);
    } else if constexpr (kIs<T, std::map>) {
      using Item = std::pair<typename T::key_type, typename T::mapped_type>;
      for (value.clear(); !in.empty();) value.insert(get<Item>(take_chunk(in)));
    } else if constexpr (kIs<T, std::vector> || kIs<T, std::set>) {
      for (value.clear(); !in.empty();) {
        spend(sizeof(typename T::value_type));
        value.insert(value.end(), get<typename T::value_type>(take_chunk(in)));
      }
    } else {
      read_struct(std::same_as<T, Instance> ? take_slot(in) : in, value);
    }
  }

  std::span<const std::string_view> slots_;
  std::set<std::string>& unknown_;
  std::size_t budget_ = kMostBytesInEntry;
};

}  // namespace

bool is_recording(std::string_view bytes) { return bytes.starts_with(kMagic); }

Result<Recording> Recording::open(std::string_view bytes) try {
  if (!is_recording(bytes)) return invalid("it is not a recording");
  bytes.remove_prefix(kMagic.size());
  if (bytes.starts_with("1\r")) {
    return invalid("its line endings were converted; copy it again as a binary file");
  }
  if (!bytes.starts_with(kVersionLine) && !kVersionLine.starts_with(bytes)) {
    return invalid("it is of a later format than version 1; use the release that wrote it");
  }
  bytes.remove_prefix(std::min(bytes.size(), kVersionLine.size()));

  // Every definition comes first, since a later one may disclose a text.
  Recording recording;
  while (std::optional<std::string_view> body = take_frame(bytes)) {
    for (std::string_view definitions = take_chunk(*body); !definitions.empty();) {
      const std::uint64_t slot = take_number(definitions);
      if (slot == 0 || slot > recording.slots_.size()) throw Damaged();
      if (slot == recording.slots_.size()) recording.slots_.emplace_back();
      recording.slots_[slot] = take_chunk(definitions);
    }
    if (body->starts_with('\0')) {
      recording.end_ = body->ends_with('\1') ? End::kFull : End::kClosed;
      break;
    }
    recording.entries_.push_back(*body);
  }

  const auto first = recording.next();
  if (!first) return std::unexpected(first.error());
  const Started* started = *first ? std::get_if<Started>(&**first) : nullptr;
  if (started == nullptr) return invalid("it ends or is damaged before its first entry is whole");
  recording.started_ = *started;
  return recording;
} catch (const Damaged&) {
  return invalid("it is damaged");
}

Result<std::optional<Entry>> Recording::next() {
  while (place_ < entries_.size()) {
    try {
      return Decoder(slots_, unknown_).get<Entry>(entries_[place_++]);
    } catch (const UnknownAlternative&) {
      continue;
    } catch (const Damaged&) {
      return invalid("entry {} is damaged", place_);
    }
  }
  return std::nullopt;
}

double Recording::share_read() const {
  return static_cast<double>(place_) / static_cast<double>(entries_.size());
}

}  // namespace bellows::record
