#include "daemon/grpc_expander.h"

#include "kube/decode/reader.h"
#include "kube/encode.h"

namespace bellows {
namespace {

constexpr std::size_t kLargestRequest = std::size_t{32} << 20;

// Expanders built before upstream moved the pods and the nodes read them at 4 and 2, so both the
// older and the newer fields are sent.
Result<ProtoMessage> request_for(const AskExpander& question) {
  std::vector<std::vector<std::string>> encoded;
  for (const std::vector<Pod>& pods : question.pods) {
    std::vector<std::string>& alike = encoded.emplace_back();
    for (const Pod& pod : pods) alike.push_back(encode(pod));
  }
  ProtoMessage request;
  for (const AskExpander::Option& option : question.options) {
    ProtoMessage message;
    message.text(1, option.group.str()).integer(2, option.nodes);
    for (const int kind : option.pods) {
      for (const std::string& pod : encoded[kind]) message.text(4, pod).text(5, pod);
    }
    Node node = option.node;
    node.name = NodeName("template-node-for-" + option.group.str());
    request.child(1, message);
    for (const std::uint32_t field : {2, 3}) request.pair(field, option.group.str(), encode(node));
    if (request.bytes().size() > kLargestRequest) {
      return invalid("the request would be over {} MiB", kLargestRequest >> 20);
    }
  }
  return request;
}

}  // namespace

Task<Result<Advice>> ask_expander(GrpcChannel& channel, AskExpander question) {
  const Result<ProtoMessage> request = request_for(question);
  if (!request) co_return std::unexpected(request.error());
  const Result<std::string> reply = co_await channel.call(
      "grpcplugin.Expander/BestOptions", request->bytes(), GrpcChannel::Access::kRead);
  if (!reply) co_return within("BestOptions", reply.error());

  Advice advice;
  for (const AskExpander::Option& option : question.options) advice.asked.push_back(option.group);
  const Result<> read = Reader::read(Wire::kProtobuf, *reply, [&](const Reader& answer) {
    answer.each({1, "options"}, [&](const Reader& option) {
      advice.kept.emplace_back(option.text({1, "nodeGroupId"}));
    });
  });
  if (!read) co_return within("the answer to BestOptions", read.error());
  if (!advice.kept.empty() &&
      std::ranges::find_first_of(advice.kept, advice.asked) == advice.kept.end()) {
    co_return invalid("BestOptions names {:?}, and no group that was offered",
                      advice.kept.front().str());
  }
  co_return advice;
}

}  // namespace bellows
