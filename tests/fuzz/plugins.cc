// What gRPC plug-ins send, and the file that names one.

#include "cloud/externalgrpc/config.h"
#include "cloud/externalgrpc/nodes.h"
#include "kube/decode/reader.h"
#include "kube/encode.h"
#include "tests/fuzz/targets.h"
#include "tests/support/builders.h"

namespace bellows::fuzz {
namespace {

bool config(const std::string& input) {
  return externalgrpc::load_config(file_with(input)).has_value();
}

// The status, a newline, and what stands for both the status's message and the body.
bool frame(const std::string& input) {
  const std::size_t end = input.find('\n');
  const std::string rest = input.substr(end + 1);
  const Result<std::string> message =
      read_grpc_message({.status = 200,
                         .headers = {{"grpc-status", input.substr(0, end)}, {"grpc-message", rest}},
                         .body = rest});
  require(message || !message.error().message.contains('\n'), "an error is one line");
  require(!message || message->size() + 5 == rest.size(), "a message fills its frame");
  return message || !message.error().code.empty();
}

// The bytes are read as each answer that is more than a list of names and numbers.
bool message(const std::string& input) {
  using namespace externalgrpc;
  const auto reads = [&](auto read) { return Reader::read(Wire::kProtobuf, input, read); };
  return std::ranges::any_of(
      std::array{reads([](const Reader& in) { read_instance(in); }),
                 reads([](const Reader& in) { read_options(in, {}); }),
                 reads([](const Reader& in) { template_of(read_template_node(in)); })},
      &Result<>::has_value);
}

std::vector<std::string> messages() {
  using Message = ProtoMessage;
  const Message failure = Message().text(1, "SoldOut").text(2, "none left").integer(3, 1);
  const Message time = Message().integer(1, 600).integer(2, 5);
  return {Message().text(1, "a://b").child(2, Message().integer(1, 2).child(2, failure)).bytes(),
          Message()
              .child(1, Message().real(1, 0.3).child(8, time).child(4, time).integer(7, 1))
              .bytes(),
          Message().text(2, encode(test::make_node("n"))).bytes()};
}

}  // namespace

std::vector<Target> plugin_targets() {
  return {
      {"grpc-config", config, {"address: a:1\ncert: c\nkey: k\ncacert: a\ngrpc_timeout: 5s\n"}},
      {"grpc-frame", frame, {std::string("0\n\0\0\0\0\2ab", 9), "8\nsold%20out%0A%e2"}},
      {"grpc-message", message, messages()},
  };
}

}  // namespace bellows::fuzz
