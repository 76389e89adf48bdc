#include <algorithm>

#include "base/text.h"
#include "cli/command.h"
#include "cli/session.h"
#include "daemon/ui/render.h"
#include "daemon/ui/routes.h"
#include "kube/kubeconfig.h"

namespace bellows::cli {
namespace {

using explain::Question;
using About = Question::About;

// As kubectl takes them: "pod/web", "pods web", "po/web".
Result<Question> parse_subject(const std::vector<std::string>& words) {
  if (words.empty()) return Question();
  const std::string text = fmt::to_string(fmt::join(words, "/"));
  const std::size_t slash = std::min(text.find('/'), text.size());
  const std::string kind = lower(text.substr(0, slash));
  const auto is = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, kind) > 0;
  };
  Question question{.name = std::string(trim(text.substr(std::min(slash + 1, text.size()))))};
  if (is({"pod", "pods", "po"})) question.about = About::kPod;
  if (is({"node", "nodes", "no"})) question.about = About::kNode;
  if (is({"group", "groups"})) question.about = About::kGroup;
  if (question.about == About::kNode && question.name.empty()) return Question{About::kAllNodes};

  const bool is_one = words.size() == 1 || (words.size() == 2 && !words.front().contains('/'));
  if (question.about == About::kCluster || question.name.empty() || !is_one) {
    return invalid("{:?} is not one pod/NAME, node/NAME or group/NAME, nor nodes",
                   fmt::to_string(fmt::join(words, " ")));
  }
  if (const std::size_t inner = question.name.find('/');
      question.about == About::kPod && inner != std::string::npos) {
    question.ns = question.name.substr(0, inner);
    question.name.erase(0, inner + 1);
  }
  return question;
}

class Explain final : public Command {
  FlagTable flags() override {
    FlagTable table = daemon_flags(configuration_);
    const Value format =
        choice({"text", "json"}, [this](std::size_t place) { json_ = place == 1; });
    table.insert(
        table.begin(),
        {"Asking",
         {{"pod-namespace", text(ns_),
           "The pod's namespace. Without it, that of the kubeconfig's context, or `default`.", 'n'},
          {"output", format, "`text` or `json`.", 'o'},
          {"limit", integer(limit_, 1), "The most entries in each list."},
          {"daemon", text(daemon_),
           "The `--ui-address` of a running daemon to ask. With `--cloud-provider` instead, the "
           "answer is worked out here, by reading only."},
          {"context", text(configuration_.daemon.cluster.context),
           "The kubeconfig's context, if not the current one."}}});
    return table;
  }

  Result<> run(const CommandLine& line) override {
    Result<Question> question = parse_subject(line.words);
    if (!question) return std::unexpected(question.error());
    if (std::cmp_greater(limit_, kLargestLimit))
      return invalid("--limit is at most {}", kLargestLimit);
    question->limit = static_cast<std::size_t>(limit_);

    const bool is_alone = !configuration_.provider.name.empty() && !line.given.contains("daemon");
    // To a daemon, --namespace can only mean what it means to kubectl.
    if (ns_.empty() && !is_alone && line.given.contains("namespace"))
      ns_ = configuration_.daemon.ns;
    if (question->about == About::kPod && question->ns.empty()) {
      question->ns = ns_.empty() ? usual_namespace() : ns_;
    }
    Result<std::string> answer = is_alone ? work_out(*question, line) : ask_daemon(*question);
    if (!answer) return std::unexpected(answer.error());
    return print_all(*answer);
  }

  std::string usual_namespace() const {
    const auto access = read_access(with_kubectl_default(configuration_.daemon.cluster));
    return access && !access->ns.empty() ? access->ns : "default";
  }

  Result<std::string> work_out(const Question& question, const CommandLine& line) {
    configuration_.daemon.core.dry_run = true;
    if (Result<> settled = settle(configuration_, line); !settled) {
      return std::unexpected(settled.error());
    }
    const auto session = Session::open(configuration_);
    if (!session) return std::unexpected(session.error());
    const Result<explain::Reply> reply = (*session)->explain(question);
    if (!reply) return std::unexpected(reply.error());
    return json_ ? to_text(reply_json(*reply)) + '\n' : reply_text(*reply);
  }

  Result<std::string> ask_daemon(const Question& question) const {
    std::string base = daemon_.starts_with(':') ? "127.0.0.1" + daemon_ : daemon_;
    if (!base.contains("://")) base.insert(0, "http://");
    if (base.ends_with('/')) base.pop_back();

    EventLoop loop;
    HttpClient http(loop);
    auto response = loop.run(http.send({.url = base + url_of(question, !json_)}));
    if (!response) {
      return fail(response.error().kind,
                  "no daemon answers at {}: {}\n"
                  "reach one with: kubectl port-forward -n kube-system deploy/bellows 8086\n"
                  "or give --cloud-provider and the daemon's other flags, to do without one",
                  daemon_, response.error().message);
    }
    if (response->ok()) return std::move(response->body);
    const Json body = parse_json(response->body).value_or(Json());
    if (const std::string_view why = text_at(body, {"error"}); !why.empty()) {
      return fail(ErrorKind::kUnavailable, "{}", why);
    }
    return fail(ErrorKind::kUnavailable, "{} answers {}, so it is not a daemon's --ui-address",
                daemon_, response->status);
  }

  Configuration configuration_;
  std::string ns_;
  std::string daemon_ = configuration_.daemon.ui_address;
  int limit_ = static_cast<int>(Question().limit);
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_explain_command() { return std::make_unique<Explain>(); }

}  // namespace bellows::cli
