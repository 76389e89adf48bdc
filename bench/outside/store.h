#pragma once

#include <span>
#include <string>
#include <vector>

#include "net/http_client.h"

namespace bellows::bench {

// Writes objects straight into etcd, which is many times faster than through the API server. The
// server reads JSON there as readily as its own protobuf, and sees the writes by its watch.
class Store {
 public:
  explicit Store(std::string url) : url_(std::move(url)) {}

  // Keys are below /registry/: "pods/default/web-1". Nothing is written until `flush`.
  void put(std::string_view key, std::string_view json);
  void erase_below(std::string_view folder);
  void flush();

 private:
  void transact(std::span<const std::string> operations);

  std::string url_;
  EventLoop loop_;
  HttpClient http_{loop_};
  std::vector<std::string> operations_;
};

}  // namespace bellows::bench
