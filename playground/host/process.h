#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "playground/host/scratch.h"
#include "playground/host/wait.h"

namespace bellows::playground {

using Arguments = std::vector<std::string>;
using Environment = std::map<std::string, std::string>;

struct Command {
  Path program;
  Arguments arguments;
  // Only PATH is inherited, so that a child never finds the user's own clusters or credentials.
  Environment environment;
};

struct Usage {
  Duration cpu{};
  std::int64_t peak_bytes = 0;
};

// A child that is killed with this object, or when the thread that started it ends in any way.
class Process {
 public:
  explicit Process(const Command& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  int id() const { return id_; }
  void signal(int number);

  // The exit status, or 128 plus the signal. Nothing if it still runs when the limit has passed.
  std::optional<int> wait(Duration limit = kPatience);
  bool running() { return !wait(0s); }

  std::string output() const;                 // Standard output so far.
  std::string errors() const;                 // Standard error so far.
  std::string log() const;                    // Both, one after the other.
  std::string tail(std::size_t lines) const;  // The end of the log, under the program's name.
  bool logged(std::string_view text) const { return log().contains(text); }

  Usage usage() const;  // While it runs.

 private:
  TempFolder folder_;
  std::string name_;
  int id_ = 0;
  std::optional<int> status_;
};

struct Finished {
  int status = 0;
  std::string output;
  std::string errors;
};

Finished run(const Command& command);

// etcd, kube-apiserver, kubectl and the like: from KUBEBUILDER_ASSETS, PATH, or the folder that
// scripts/install-cluster-tools fills.
Path find_tool(std::string_view name);

}  // namespace bellows::playground
