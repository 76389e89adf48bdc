#pragma once

#include <map>
#include <memory>
#include <string>

#include "cloud/gce/compute_client.h"
#include "cloud/gce/resources.h"

namespace bellows::gce {

// Reads what groups make their instances from.
class Catalog {
 public:
  explicit Catalog(ComputeClient& compute) : compute_(compute) {}

  struct Description {
    Group group;                 // Only what the blueprint says of it.
    std::optional<Error> error;  // Something could not be read, so it is worth asking again.
    bool has_template = false;
  };
  Task<Description> describe(Zone zone, Blueprint blueprint);

 private:
  struct KnownType {
    explicit KnownType(EventLoop& loop) : reading(loop) {}

    Semaphore reading;
    std::optional<MachineType> type;
  };

  Task<Result<MachineType>> machine_type(Zone zone, std::string name);

  ComputeClient& compute_;
  std::map<std::string, KnownType> types_;  // By name: a type is the same in every zone.
};

}  // namespace bellows::gce
