#include "kube/envelope.h"

#include <protozero/pbf_reader.hpp>
#include <simdjson.h>

#include "base/text.h"
#include "kube/json.h"
#include "net/retry.h"

namespace bellows {
namespace {

using Type = WatchEvent::Type;
using protozero::pbf_wire_type;

constexpr std::string_view kMagic("k8s\0", 4);
constexpr std::string_view kEndOfListAnnotation = "k8s.io/initial-events-end";
constexpr std::size_t kLengthBytes = 4;
constexpr std::size_t kMaxQuotedBytes = 200;

// Field numbers, from apimachinery's generated.proto files.
constexpr unsigned kUnknownRaw = 2;
constexpr unsigned kMetadata = 1, kObjectUid = 5, kObjectVersion = 6;
constexpr unsigned kListItems = 2, kListVersion = 2, kListContinue = 3;
constexpr unsigned kEventType = 1, kEventObject = 2, kExtensionRaw = 1;
constexpr unsigned kStatusMessage = 3, kStatusReason = 4, kStatusCode = 6;

// Both libraries throw on damaged input. The entry points at the end catch that.
template <typename Read>
auto guarded(Read read) -> Result<decltype(read())> {
  const auto damaged = [](const std::exception& error) {
    return fail(ErrorKind::kUnavailable, "the server's answer is damaged: {}", error.what());
  };
  try {
    return read();
  } catch (const protozero::exception& error) {
    return damaged(error);
  } catch (const simdjson::simdjson_error& error) {
    return damaged(error);
  }
}

// The next occurrence of a string or message field.
std::optional<std::string_view> next_field(protozero::pbf_reader& reader, unsigned number) {
  if (!reader.next(number, pbf_wire_type::length_delimited)) return std::nullopt;
  const protozero::data_view view = reader.get_view();
  return std::string_view(view.data(), view.size());
}

std::string_view field(std::string_view message, unsigned number) {
  protozero::pbf_reader reader(message.data(), message.size());
  return next_field(reader, number).value_or("");
}

std::string_view unwrap(std::string_view bytes) {
  if (!bytes.starts_with(kMagic)) throw protozero::invalid_tag_exception();
  return field(bytes.substr(kMagic.size()), kUnknownRaw);
}

// Only a server whose store was filled by hand has a UID that is no UUID.
Uid uid_of(std::string_view text) {
  return Uid::parse(text).value_or(Uid{.low = std::hash<std::string_view>{}(text)});
}

RawObject protobuf_object(std::string_view message) {
  const std::string_view metadata = field(message, kMetadata);
  return {Wire::kProtobuf, message, uid_of(field(metadata, kObjectUid)),
          field(metadata, kObjectVersion)};
}

ApiStatus protobuf_status(std::string_view message) {
  protozero::pbf_reader reader(message.data(), message.size());
  return {.code = reader.next(kStatusCode, pbf_wire_type::varint) ? reader.get_int32() : 0,
          .reason = std::string(field(message, kStatusReason)),
          .message = std::string(field(message, kStatusMessage))};
}

ApiStatus json_status(std::string_view text) {
  const Json status = parse_json(text).value_or(Json());
  return {.code = static_cast<int>(integer_at(status, {"code"}).value_or(0)),
          .reason = std::string(text_at(status, {"reason"})),
          .message = std::string(text_at(status, {"message"}))};
}

// Views into a document last until the next one is opened.
class JsonText {
 public:
  simdjson::ondemand::document& open(std::string_view text) {
    padded_.assign(text).append(simdjson::SIMDJSON_PADDING, ' ');
    document_ = parser_.iterate(padded_.data(), text.size(), padded_.size());
    return document_;
  }

  std::string_view text_at(std::string_view pointer) {
    std::string_view text;
    const auto error = document_.at_pointer(pointer).get(text);
    if (error != simdjson::SUCCESS && error != simdjson::NO_SUCH_FIELD) {
      throw simdjson::simdjson_error(error);
    }
    return text;
  }

 private:
  std::string padded_;
  simdjson::ondemand::parser parser_;
  simdjson::ondemand::document document_;
};

RawObject json_object(std::string_view text, JsonText& scratch) {
  scratch.open(text);
  const Uid uid = uid_of(scratch.text_at("/metadata/uid"));
  return {Wire::kJson, text, uid, scratch.text_at("/metadata/resourceVersion")};
}

Type type_of(std::string_view name, std::string_view object) {
  if (name == "ADDED" || name == "MODIFIED") return Type::kChanged;
  if (name == "DELETED") return Type::kDeleted;
  if (name != "BOOKMARK") return Type::kFailure;
  // A bookmark holds nothing but its version and this annotation.
  return object.contains(kEndOfListAnnotation) ? Type::kEndOfList : Type::kBookmark;
}

WatchEvent protobuf_event(std::string_view frame) {
  const std::string_view object = unwrap(field(field(frame, kEventObject), kExtensionRaw));
  const Type type = type_of(field(frame, kEventType), object);
  if (type == Type::kFailure) return {.type = type, .failure = protobuf_status(object)};
  return {.type = type, .object = protobuf_object(object)};
}

WatchEvent json_event(std::string_view line, JsonText& outer, JsonText& inner) {
  auto& document = outer.open(line);
  const std::string name(outer.text_at("/type"));
  const std::string_view object = document.at_pointer("/object").get_object().value().raw_json();
  const Type type = type_of(name, object);
  if (type == Type::kFailure) return {.type = type, .failure = json_status(object)};
  return {.type = type, .object = json_object(object, inner)};
}

using ObjectVisitor = std::function<void(const RawObject&)>;

// The start of a string or message field, which is all that a list and its envelope hold.
struct FieldHead {
  unsigned number = 0;
  std::size_t size = 0;
  std::size_t length = 0;  // Of what follows it.
};

std::optional<FieldHead> head_of(std::string_view bytes) {
  const auto is_last = [](char byte) { return (byte & 0x80) == 0; };
  const std::string_view start = bytes.substr(0, std::size_t{2} * protozero::max_varint_length);
  if (std::ranges::count_if(start, is_last) < 2 && start.size() == bytes.size())
    return std::nullopt;
  const char* next = start.data();
  const std::uint64_t key = protozero::decode_varint(&next, start.data() + start.size());
  const std::uint64_t length = protozero::decode_varint(&next, start.data() + start.size());
  if ((key & 7) != std::to_underlying(pbf_wire_type::length_delimited)) {
    throw protozero::unknown_pbf_wire_type_exception();
  }
  return FieldHead{static_cast<unsigned>(key >> 3), static_cast<std::size_t>(next - start.data()),
                   length};
}

// An answer that merely looks like an empty list would make every object vanish.
Result<ListPage> versioned(Result<ListPage> page) {
  if (page && page->version.empty()) {
    return fail(ErrorKind::kUnavailable, "the server's list has no resourceVersion");
  }
  return page;
}

ListPage json_list(std::string_view text, const ObjectVisitor& visit) {
  JsonText outer;
  JsonText inner;
  auto& document = outer.open(text);
  ListPage page{std::string(outer.text_at("/metadata/resourceVersion")),
                std::string(outer.text_at("/metadata/continue"))};
  simdjson::ondemand::value items = document.at_pointer("/items");
  if (items.type() == simdjson::ondemand::json_type::null) return page;
  for (auto item : items.get_array())
    visit(json_object(item.get_object().value().raw_json(), inner));
  return page;
}

}  // namespace

Error ApiStatus::error() const { return {error_kind_of(code), message, reason}; }

ApiStatus read_status(int code, std::string_view body) {
  ApiStatus status =
      guarded([&] {
        return body.starts_with(kMagic) ? protobuf_status(unwrap(body)) : json_status(body);
      }).value_or(ApiStatus());
  status.code = code;
  if (status.message.empty()) {
    std::string quote(trim(body.substr(0, kMaxQuotedBytes)));
    std::ranges::replace_if(quote, [](char c) { return c < ' ' || c > '~'; }, ' ');
    status.message = fmt::format("HTTP {}{}{}", code, quote.empty() ? "" : ": ", quote);
  }
  return status;
}

Result<ListPage> read_list(std::string_view body, const ObjectVisitor& visit) {
  if (!body.starts_with(kMagic)) return versioned(guarded([&] { return json_list(body, visit); }));
  ListReader reader;
  if (const Result<> read = reader.feed(body, visit); !read) return std::unexpected(read.error());
  return reader.finish();
}

Result<> ListReader::feed(std::string_view bytes, const ObjectVisitor& visit) {
  const bool continues = !unread_.empty();
  if (continues) bytes = unread_.append(bytes);
  const std::size_t total = bytes.size();
  const Result<bool> read = guarded([&] {
    while (take(bytes, visit)) continue;
    return true;
  });
  if (!read) return std::unexpected(read.error());
  if (bytes.size() > kMaxEventBytes) {
    return fail(ErrorKind::kUnavailable, "an object is over {} bytes", kMaxEventBytes);
  }
  if (!continues || bytes.size() < total) std::string(bytes).swap(unread_);
  return {};
}

// Takes one piece off the front, if it is whole.
bool ListReader::take(std::string_view& bytes, const ObjectVisitor& visit) {
  if (left_ == 0) bytes = {};  // The rest of the envelope says nothing.
  if (!has_begun_) {
    if (bytes.size() < kMagic.size()) return false;
    if (!bytes.starts_with(kMagic)) throw protozero::invalid_tag_exception();
    bytes.remove_prefix(kMagic.size());
    has_begun_ = true;
  }
  const std::optional<FieldHead> head = head_of(bytes);
  if (!head) return false;
  if (!left_ && head->number == kUnknownRaw) {
    left_ = head->length;
    bytes.remove_prefix(head->size);
    return true;
  }
  if (bytes.size() - head->size < head->length) return false;
  const std::string_view value = bytes.substr(head->size, head->length);
  bytes.remove_prefix(head->size + head->length);
  if (!left_) return true;

  if (head->size + head->length > *left_) throw protozero::end_of_buffer_exception();
  *left_ -= head->size + head->length;
  if (head->number == kListItems) visit(protobuf_object(value));
  if (head->number == kMetadata) {
    page_ = {std::string(field(value, kListVersion)), std::string(field(value, kListContinue))};
  }
  return true;
}

Result<ListPage> ListReader::finish() const {
  if (left_ != 0) return fail(ErrorKind::kUnavailable, "the server's list is cut short");
  return versioned(page_);
}

Result<> WatchReader::feed(std::string_view bytes, const Visitor& visit) {
  const bool continues = !unread_.empty();
  if (continues) bytes = unread_.append(bytes);
  const std::size_t total = bytes.size();

  JsonText outer;
  JsonText inner;
  while (!bytes.empty()) {
    // No frame is so long that its length starts with a brace.
    const bool is_json = bytes.front() == '{';
    std::size_t size = kLengthBytes;
    if (is_json) {
      searched_ = std::min(bytes.find('\n', searched_), bytes.size());
      size = searched_ + 1;
    } else if (bytes.size() >= kLengthBytes) {
      std::size_t length = 0;
      for (const char c : bytes.substr(0, kLengthBytes)) length = length << 8 | std::uint8_t(c);
      size += length;
    }
    if (size > kMaxEventBytes) {
      return fail(ErrorKind::kUnavailable, "a watch event is over {} bytes", kMaxEventBytes);
    }
    if (size > bytes.size()) break;

    const std::string_view frame = bytes.substr(0, size);
    const auto event = guarded([&] {
      return is_json ? json_event(frame, outer, inner) : protobuf_event(frame.substr(kLengthBytes));
    });
    if (!event) return std::unexpected(event.error());
    visit(*event);
    bytes.remove_prefix(size);
    searched_ = 0;
  }

  // Swapping gives back the room that a burst took.
  if (!continues || bytes.size() < total) std::string(bytes).swap(unread_);
  return {};
}

}  // namespace bellows
