#include "bench/outside/store.h"

#include <fmt/ranges.h>

#include "net/encoding.h"
#include "playground/host/wait.h"

namespace bellows::bench {
namespace {

constexpr std::size_t kBatch = 200;
constexpr int kWriters = 16;

std::string encode_key(std::string_view key) {
  return base64_encode(fmt::format("/registry/{}", key));
}

}  // namespace

void Store::put(std::string_view key, std::string_view json) {
  operations_.push_back(fmt::format(R"({{"requestPut":{{"key":"{}","value":"{}"}}}})",
                                    encode_key(key), base64_encode(json)));
}

void Store::erase_all(std::string_view prefix) {
  std::string end(prefix);
  ++end.back();
  operations_.push_back(fmt::format(R"({{"requestDeleteRange":{{"key":"{}","rangeEnd":"{}"}}}})",
                                    encode_key(prefix), encode_key(end)));
}

void Store::flush() { send_in_batches(kBatch, 1); }

void Store::flush_singly() { send_in_batches(1, kWriters); }

void Store::send_in_batches(std::size_t size, int writers) {
  std::span<const std::string> left = operations_;
  std::vector<Task<>> tasks;
  tasks.reserve(writers);
  for (int writer = 0; writer < writers; ++writer) tasks.push_back(send_batches(left, size));
  loop_.run(wait_for_all(loop_, std::move(tasks)));
  operations_.clear();
}

Task<> Store::send_batches(std::span<const std::string>& left, std::size_t size) {
  while (!left.empty()) {
    const std::span<const std::string> batch = left.first(std::min(size, left.size()));
    left = left.subspan(batch.size());
    const HttpResponse response = playground::must(
        co_await http_.send({.method = "POST",
                             .url = url_ + "/v3/kv/txn",
                             .body = fmt::format(R"({{"success":[{}]}})", fmt::join(batch, ",")),
                             .timeout = playground::kPatience}));
    if (!response.ok()) playground::give_up("etcd refused a write: {}", response.body);
  }
}

}  // namespace bellows::bench
