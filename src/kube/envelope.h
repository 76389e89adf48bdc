#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "kube/resource.h"

// What the API server wraps objects in. Each reader tells protobuf from JSON by the bytes, and
// none throws.
namespace bellows {

inline constexpr std::size_t kMaxEventBytes = std::size_t{32} << 20;

// A failure, as the server words it.
struct ApiStatus {
  int code = 0;
  std::string reason;
  std::string message;

  Error error() const;
};

// A body that is no Status, such as a proxy's, is quoted in part.
ApiStatus read_status(int code, std::string_view body);

struct ListPage {
  std::string version;
  std::string next;  // Empty on the last page.
};

Result<ListPage> read_list(std::string_view body,
                           const std::function<void(const RawObject&)>& visit);

// Reads a protobuf list of any length as its bytes come, keeping no more than one object.
class ListReader {
 public:
  Result<> feed(std::string_view bytes, const std::function<void(const RawObject&)>& visit);

  // Fails unless the whole list has come.
  Result<ListPage> finish() const;

 private:
  bool take(std::string_view& bytes, const std::function<void(const RawObject&)>& visit);

  std::string unread_;
  bool has_begun_ = false;
  std::optional<std::size_t> left_;  // Of the list itself, once its envelope is open.
  ListPage page_;
};

struct WatchEvent {
  enum class Type { kChanged, kDeleted, kBookmark, kEndOfList, kFailure };

  Type type = Type::kChanged;
  RawObject object;
  ApiStatus failure;
};

// Cuts a watch's bytes into events, copying only those of an event that is not yet whole.
class WatchReader {
 public:
  using Visitor = std::function<void(const WatchEvent&)>;

  Result<> feed(std::string_view bytes, const Visitor& visit);

 private:
  std::string unread_;
  std::size_t searched_ = 0;  // So much of it holds no end of line.
};

}  // namespace bellows
