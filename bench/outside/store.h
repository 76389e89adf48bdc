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
  void erase_all(std::string_view prefix);

  // Many objects share a revision, as they never do in a real cluster. A watch that is cut among
  // them resumes after them all, so this is not for objects that a running autoscaler must see.
  void flush();

  void flush_singly();  // Each object has a revision of its own.

 private:
  void send_in_batches(std::size_t size, int writers);
  Task<> send_batches(std::span<const std::string>& left, std::size_t size);

  std::string url_;
  EventLoop loop_;
  HttpClient http_{loop_};
  std::vector<std::string> operations_;
};

}  // namespace bellows::bench
