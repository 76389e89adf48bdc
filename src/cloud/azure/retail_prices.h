#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cloud/azure/resources.h"
#include "net/retry.h"

namespace bellows::azure {

// Prices from Azure's public retail prices API, which takes no credentials.
class RetailPrices {
 public:
  // With no URL, nothing is ever read.
  RetailPrices(HttpClient& http, std::string url);

  Task<bool> read_if_due(std::vector<Definition> pools);  // Whether any were.

  // Of one of the pool's machines, in US dollars an hour.
  std::optional<double> of(const Definition& pool) const;

 private:
  struct Meter {
    bool is_spot = false;
    bool is_windows = false;

    auto operator<=>(const Meter&) const = default;
  };
  struct Rate {
    Instant since;
    double hourly = 0;
  };
  using Rates = std::map<Meter, Rate>;
  struct Size {
    Rates rates;
    Instant due;
  };

  Task<Result<Rates>> read(std::string location, std::string size);
  void take(const Json& item, Rates& rates) const;

  EventLoop& loop_;
  HttpLane lane_;
  std::string url_;
  std::map<std::pair<std::string, std::string>, Size> sizes_;  // By location and name.
};

}  // namespace bellows::azure
