#include "bench/outside/store.h"

#include <fmt/ranges.h>

#include "net/encoding.h"
#include "playground/host/wait.h"

namespace bellows::bench {
namespace {

constexpr std::size_t kBatch = 200;

std::string encode_key(std::string_view key, std::string_view suffix = "") {
  return base64_encode(fmt::format("/registry/{}{}", key, suffix));
}

}  // namespace

void Store::put(std::string_view key, std::string_view json) {
  operations_.push_back(fmt::format(R"({{"requestPut":{{"key":"{}","value":"{}"}}}})",
                                    encode_key(key), base64_encode(json)));
}

void Store::erase_below(std::string_view folder) {
  // '0' is the character after '/'.
  operations_.push_back(fmt::format(R"({{"requestDeleteRange":{{"key":"{}","rangeEnd":"{}"}}}})",
                                    encode_key(folder, "/"), encode_key(folder, "0")));
}

void Store::flush() {
  for (std::size_t first = 0; first < operations_.size(); first += kBatch) {
    transact(std::span(operations_).subspan(first, std::min(kBatch, operations_.size() - first)));
  }
  operations_.clear();
}

void Store::transact(std::span<const std::string> operations) {
  const HttpResponse response = playground::must(loop_.run(
      http_.send({.method = "POST",
                  .url = url_ + "/v3/kv/txn",
                  .body = fmt::format(R"({{"success":[{}]}})", fmt::join(operations, ",")),
                  .timeout = playground::kPatience})));
  if (!response.ok()) playground::give_up("etcd refused a write: {}", response.body);
}

}  // namespace bellows::bench
