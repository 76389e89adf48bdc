#include "kube/exec_plugin.h"

#include <array>
#include <csignal>
#include <cstring>
#include <thread>

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kube/json.h"

namespace bellows {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kMaxOutputBytes = 1 << 20;

std::vector<char*> as_c_array(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

Result<pid_t> spawn(const ExecPlugin& plugin, int output) {
  std::vector<std::string> arguments = plugin.arguments;
  arguments.insert(arguments.begin(), plugin.command);
  std::vector<std::string> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name(*entry, std::strcspn(*entry, "="));
    if (!plugin.environment.contains(name)) environment.emplace_back(*entry);
  }
  for (const auto& [name, value] : plugin.environment) environment.push_back(name + "=" + value);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  pid_t child = 0;
  const int error = posix_spawnp(&child, plugin.command.c_str(), &files, nullptr,
                                 as_c_array(arguments).data(), as_c_array(environment).data());
  posix_spawn_file_actions_destroy(&files);
  if (error == 0) return child;
  return invalid("{}{}{}", std::strerror(error), plugin.install_hint.empty() ? "" : ". ",
                 plugin.install_hint);
}

Result<std::string> read_to_end(int pipe, Clock::time_point deadline) {
  std::string output;
  std::array<char, 4096> piece;
  while (output.size() <= kMaxOutputBytes) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    if (left <= 0s) return invalid("it did not end in time");
    pollfd wanted{.fd = pipe, .events = POLLIN};
    if (poll(&wanted, 1, static_cast<int>(left.count())) <= 0) continue;
    const ssize_t size = read(pipe, piece.data(), piece.size());
    if (size <= 0) return output;
    output.append(piece.data(), static_cast<std::size_t>(size));
  }
  return invalid("it printed more than {} bytes", kMaxOutputBytes);
}

// The wait status.
int reap(pid_t child, Clock::time_point deadline) {
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (Clock::now() >= deadline) kill(child, SIGKILL);
    std::this_thread::sleep_for(1ms);
  }
  return status;
}

}  // namespace

Result<std::string> output_of(const ExecPlugin& plugin, Duration limit) {
  const auto deadline = Clock::now() + limit;
  std::array<int, 2> pipe{};
  if (pipe2(pipe.data(), O_CLOEXEC) != 0) return invalid("{}", std::strerror(errno));
  const auto child = spawn(plugin, pipe[1]);
  close(pipe[1]);
  auto output = child ? read_to_end(pipe[0], deadline) : std::unexpected(child.error());
  close(pipe[0]);
  if (!child) return output;

  const int status = reap(*child, output ? deadline : Clock::now());
  if (!output || status == 0) return output;
  return invalid("it ended with status {}",
                 WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

Result<ExecCredential> read_exec_credential(std::string_view output, std::string_view api_version) {
  const auto answer = parse_json(output);
  if (!answer) return within("its output", answer.error());
  if (text_at(*answer, {"apiVersion"}) != api_version) {
    return invalid("its output is not an ExecCredential of {}", api_version);
  }

  const Json& status = value_at(*answer, {"status"});
  ExecCredential credential{.token = std::string(text_at(status, {"token"})),
                            .cert_pem = std::string(text_at(status, {"clientCertificateData"})),
                            .key_pem = std::string(text_at(status, {"clientKeyData"}))};
  if (credential.token.empty() && (credential.cert_pem.empty() || credential.key_pem.empty())) {
    return invalid("it gave neither a token nor a certificate with its key");
  }
  if (const auto text = text_at(status, {"expirationTimestamp"}); !text.empty()) {
    const auto expires = parse_time(text);
    if (!expires) return within("expirationTimestamp", expires.error());
    credential.expires = *expires;
  }
  return credential;
}

Result<ExecCredential> run_plugin(const ExecPlugin& plugin, Duration limit) {
  const auto output = output_of(plugin, limit);
  if (!output) return std::unexpected(output.error());
  return read_exec_credential(*output, plugin.api_version);
}

}  // namespace bellows
