#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cloud/aws/client.h"
#include "cloud/aws/resources.h"

namespace bellows::aws {

// A recipe, with all that it refers to looked up.
struct Blueprint {
  LaunchData launch;
  std::vector<std::string> type_names;  // Every type that may be launched, the preferred first.
  std::vector<InstanceType> types;      // Those of them whose size is known.
  std::optional<NodeGroup> node_group;
  std::vector<std::string> problems;  // Why a part could not be read.
  std::string why_no_sizes;
};

// Looks up launch templates, instance types and EKS node groups, once for all groups that share
// one. An answer outlasts a passing failure to renew it.
class Catalog {
 public:
  Catalog(Client& client, Duration refresh) : client_(client), refresh_(refresh) {}

  Task<Blueprint> look_up(Recipe recipe);

 private:
  template <typename T>
  struct Entry;
  template <typename T>
  using Shelf = std::map<std::string, std::shared_ptr<Entry<T>>>;

  template <typename T>
  Task<Result<T>> recall(Shelf<T>& shelf, std::string key, Duration lifetime, Task<Result<T>> read);
  template <typename T>
  Task<Result<std::vector<T>>> list(Shelf<std::vector<T>>& shelf, Duration lifetime, Call call,
                                    const char* name, T (*parse)(Xml));
  template <typename T>
  Task<Result<T>> find(Shelf<std::vector<T>>& shelf, Duration lifetime, Call call, const char* name,
                       T (*parse)(Xml));

  Task<Result<LaunchData>> launch_template(TemplateRef ref);
  Task<Result<LaunchData>> launch_configuration(std::string name);
  Task<Result<std::vector<std::string>>> types_for(Override own, Choice common);
  Task<> add_sizes(Blueprint& blueprint);
  Task<Result<NodeGroup>> read_node_group(std::string path);
  Duration short_life() const { return 5 * refresh_; }

  Client& client_;
  Duration refresh_;
  Shelf<std::vector<LaunchData>> launches_;
  Shelf<std::vector<Image>> images_;
  Shelf<std::vector<std::string>> matches_;
  Shelf<std::vector<InstanceType>> types_;
  Shelf<NodeGroup> node_groups_;
};

}  // namespace bellows::aws
