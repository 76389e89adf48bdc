#pragma once

#include <string>

#include "base/result.h"
#include "control/explain/answer.h"
#include "net/http_server.h"

// Both ends of asking a daemon.
namespace bellows {

inline constexpr std::size_t kLargestLimit = 1000;

// The path and query.
std::string url_of(const explain::Question& question, bool as_text);

// kNotFound if the path is not a question's, and kInvalid if the query is wrong.
Result<explain::Question> question_in(const PageRequest& request);

}  // namespace bellows
