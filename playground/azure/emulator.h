#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "playground/azure/calls.h"
#include "playground/azure/options.h"
#include "playground/azure/resources.h"

namespace bellows::arm {

// Azure Resource Manager for one subscription, on a loopback port, over plain HTTP. Any thread may
// call any method. Naming a pool or a machine that does not exist throws std::out_of_range.
//
// Tokens come from /msi/token (IDENTITY_ENDPOINT), /metadata/identity/oauth2/token (IMDS) and
// /<tenant>/oauth2/v2.0/token (Entra), all under url().
class Emulator {
 public:
  explicit Emulator(Options options = {});
  ~Emulator();

  const Options& options() const;
  std::string url() const;  // "http://127.0.0.1:<port>".

  // The variables that point an autoscaler here and nowhere else, with a managed identity.
  std::map<std::string, std::string> environment() const;

  std::string issue_token();
  Reply handle(const Request& request);  // What the port would answer.

  // The subscription's owner at work. None of this shows in calls().
  void add_pool(Pool pool);  // Its first machines are running at once.
  void remove_pool(const std::string& name);
  void edit_pool(const std::string& name, const std::function<void(Pool&)>& edit);
  void resize(const std::string& pool, int capacity);
  void delete_instances(const std::string& pool, const std::vector<std::string>& ids);
  void deallocate_instances(const std::string& pool, const std::vector<std::string>& ids);
  void start_instances(const std::string& pool, const std::vector<std::string>& ids);

  // AKS at work. An empty name stands for the whole cluster.
  void stop(const std::string& agent_pool = "", Stop how = {});
  void start(const std::string& agent_pool = "", Start how = {});
  void set_provisioning_state(const std::string& agent_pool, const std::string& state);
  std::string provisioning_state(const std::string& agent_pool = "") const;

  // Azure at work.
  void set_trouble(const std::string& pool, Trouble trouble);
  void announce(const std::string& pool, const std::string& id, const std::string& event);
  void evict(const std::string& pool, const std::string& id);  // At once, by the pool's policy.

  // For a VM family, "cores" (the region's total) or "lowPriorityCores" (spot). `used_elsewhere`
  // stands for other resource groups. Deallocated machines count, as Microsoft says they do.
  void set_quota(const std::string& name, int limit, int used_elsewhere = 0);

  // Narrows the identity's role to these scopes, such as node_group_scope(). Outside them calls get
  // 403, but for polling an operation. It begins with the whole subscription.
  void grant_only(std::vector<std::string> scopes);
  std::string node_group_scope() const;
  std::string cluster_scope() const;
  void revoke_tokens();

  void inject(Fault fault);
  void clear_faults();

  // Time. While paused, requests are answered but nothing that is under way moves on.
  void set_timing(Timing timing);
  void pause();
  void resume();
  void settle();  // Ends all that is under way, even if paused, and waits until Guests have heard.

  Pool pool(const std::string& name) const;
  std::vector<Vm> vms(const std::string& pool) const;
  std::vector<LostVm> lost() const;
  std::vector<Call> calls() const;
  std::vector<Call> calls(Api api, const std::string& resource = "") const;
  std::vector<Call> writes(const std::string& resource = "") const;
  void clear_calls();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace bellows::arm
