#include "daemon/ui/routes.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "net/encoding.h"

namespace bellows {
namespace {

using About = explain::Question::About;

struct Route {
  About about;
  std::string_view path;
  bool is_named = false;
};

constexpr std::array kRoutes{
    Route{About::kCluster, "/api/v1/overview"}, Route{About::kAllNodes, "/api/v1/nodes"},
    Route{About::kPod, "/api/v1/pods/", true}, Route{About::kNode, "/api/v1/nodes/", true},
    Route{About::kGroup, "/api/v1/groups/", true}};

constexpr std::size_t kLongestName = 512;

}  // namespace

std::string url_of(const explain::Question& question, bool as_text) {
  return fmt::format("{}{}{}?limit={}{}",
                     std::ranges::find(kRoutes, question.about, &Route::about)->path,
                     question.about == About::kPod ? url_escape(question.ns) + "/" : "",
                     url_escape(question.name), question.limit, as_text ? "&format=text" : "");
}

Result<explain::Question> question_in(const PageRequest& request) {
  const auto* route = std::ranges::find_if(kRoutes, [&](const Route& one) {
    return one.is_named ? request.path.starts_with(one.path) : request.path == one.path;
  });
  if (route == kRoutes.end()) return fail(ErrorKind::kNotFound, "there is no such page");

  explain::Question question{.about = route->about,
                             .name = request.path.substr(route->path.size())};
  if (question.about == About::kPod) {
    const std::size_t slash = question.name.find('/');
    if (slash == std::string::npos) return invalid("a pod is {}NAMESPACE/NAME", route->path);
    question.ns = question.name.substr(0, slash);
    question.name.erase(0, slash + 1);
  }
  if (route->is_named && (question.name.empty() || request.path.size() > kLongestName)) {
    return invalid("the name is missing, or too long to be one");
  }
  if (const auto given = request.query.find("limit"); given != request.query.end()) {
    const auto limit = parse_integer(given->second);
    if (!limit || *limit < 1 || std::cmp_greater(*limit, kLargestLimit)) {
      return invalid("limit is a whole number from 1 to {}", kLargestLimit);
    }
    question.limit = static_cast<std::size_t>(*limit);
  }
  return question;
}

}  // namespace bellows
