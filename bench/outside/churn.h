#pragma once

#include <atomic>
#include <string>
#include <thread>
#include <vector>

namespace bellows::bench {

struct StoredObject {
  std::string key;
  std::string json;
};

// Writes the objects again each second for as long as it lives, as status updates and heartbeats
// do.
class Churn {
 public:
  Churn(const std::string& etcd_url, const std::vector<StoredObject>& objects);

  std::int64_t written() const { return written_; }

 private:
  std::atomic<std::int64_t> written_ = 0;
  std::jthread thread_;
};

}  // namespace bellows::bench
