#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "model/node.h"
#include "model/pod.h"

namespace bellows {

// Writes a protobuf message, a field at a time.
class ProtoMessage {
 public:
  ProtoMessage& text(std::uint32_t field, std::string_view bytes);
  ProtoMessage& integer(std::uint32_t field, std::int64_t value);
  ProtoMessage& real(std::uint32_t field, double value);
  ProtoMessage& child(std::uint32_t field, const ProtoMessage& message);
  ProtoMessage& pair(std::uint32_t field, std::string_view key,
                     std::string_view value);  // Of a map.
  ProtoMessage& labels(std::uint32_t field, const Labels& labels);

  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

// As the API's bare protobuf: the name, labels, taints, capacity and allocatable resources.
std::string encode(const Node& node);

// Likewise: the identity, labels, node selector, tolerations and priority, and one container that
// has the whole pod's requests.
std::string encode(const Pod& pod);

}  // namespace bellows
