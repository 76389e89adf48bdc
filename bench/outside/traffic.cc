#include "bench/outside/traffic.h"

#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace bellows::bench {
namespace {

double bytes_on_sockets(int process) {
  const auto handle = static_cast<int>(syscall(SYS_pidfd_open, process, 0));
  double bytes = 0;
  for (const auto& entry :
       std::filesystem::directory_iterator(fmt::format("/proc/{}/fd", process))) {
    const auto socket =
        static_cast<int>(syscall(SYS_pidfd_getfd, handle, std::stoi(entry.path().filename()), 0));
    tcp_info info{};
    socklen_t size = sizeof info;
    if (getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &size) == 0) {
      bytes += static_cast<double>(info.tcpi_bytes_received + info.tcpi_bytes_acked);
    }
    close(socket);
  }
  close(handle);
  if (bytes == 0) playground::give_up("the autoscaler's connections cannot be read");
  return bytes;
}

}  // namespace

TrafficMeter::TrafficMeter(std::string_view account)
    : policy_(folder_.write("policy.yaml", fmt::format(R"(
        apiVersion: audit.k8s.io/v1
        kind: Policy
        omitStages: [ResponseStarted, ResponseComplete]
        rules: [{{level: Metadata, users: ["system:serviceaccount:kube-system:{}"]}}])",
                                                       account))),
      log_(folder_.write("audit.log", "")) {}

playground::Arguments TrafficMeter::api_server_arguments() const {
  return {"--audit-policy-file=" + policy_.string(), "--audit-log-path=" + log_.string()};
}

Traffic TrafficMeter::read(const playground::Process& process) const {
  const auto requests = std::ranges::count(playground::read_text(log_), '\n');
  return {static_cast<double>(requests), bytes_on_sockets(process.id())};
}

}  // namespace bellows::bench
