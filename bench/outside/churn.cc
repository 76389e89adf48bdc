#include "bench/outside/churn.h"

#include "bench/outside/store.h"

namespace bellows::bench {
namespace {

constexpr std::size_t kBatchesASecond = 50;

}  // namespace

Churn::Churn(const std::string& etcd_url, const std::vector<StoredObject>& objects)
    : thread_([this, etcd_url, objects](const std::stop_token& stop) {
        Store store(etcd_url);
        auto due = std::chrono::steady_clock::now();
        for (std::size_t batch = 0; !stop.stop_requested(); ++batch) {
          for (std::size_t i = batch % kBatchesASecond; i < objects.size(); i += kBatchesASecond) {
            store.put(objects[i].key, objects[i].json);
            ++written_;
          }
          store.flush();
          std::this_thread::sleep_until(due += 1000ms / kBatchesASecond);
        }
      }) {}

}  // namespace bellows::bench
