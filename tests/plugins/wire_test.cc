#include <gtest/gtest.h>

#include "net/grpc_wire.h"

namespace bellows {
namespace {

TEST(GrpcAddress, TakesTheFormsOfGosLibrary) {
  for (const auto& [given, meant] :
       std::map<std::string, GrpcAddress>{{"a.b:1", {"a.b:1"}},
                                          {":1", {"localhost:1"}},
                                          {"[::1]:1", {"[::1]:1"}},
                                          {"[fe80::1%eth0]:1", {"[fe80::1%eth0]:1"}},
                                          {"dns:a:1", {"a:1"}},
                                          {"dns:///a", {"a:443"}},
                                          {"DNS:///[::1]", {"[::1]:443"}},
                                          {"dns:///::1", {"[::1]:443"}},
                                          {"passthrough:///a:1", {"a:1"}},
                                          {"passthrough:///unix:///a", {.socket = "/a"}},
                                          {"unix:a/b", {.socket = "a/b"}},
                                          {"unix:/a", {.socket = "/a"}},
                                          {"unix:///a", {.socket = "/a"}},
                                          {"unix-abstract:a", {.socket = "@a"}}}) {
    EXPECT_TRUE(parse_grpc_address(given) == meant) << given;
  }
  for (const std::string& given : std::vector<std::string>{
           "", "a", "a:", "a:70000", "a:nosuchservice", "a/b:1", "dns:///", "dns://127.0.0.1/a:1",
           "xds:///a:1", "unix:", "unix-abstract:", "unix:" + std::string(200, 'a')}) {
    EXPECT_FALSE(parse_grpc_address(given)) << given;
  }
}

TEST(GrpcAnswer, GetsAStatusWhereItLacksAKnownOne) {
  const auto error_in = [](const HttpResponse& answer) {
    return read_grpc_message(answer).error();
  };
  EXPECT_EQ(error_in({404}).code, kUnimplemented);
  EXPECT_EQ(error_in({403}).kind, ErrorKind::kForbidden);
  EXPECT_EQ(error_in({200, {{"grpc-status", "99"}, {"grpc-message", "odd%2"}}}),
            (Error{ErrorKind::kInvalid, "odd%2", "Unknown"}));

  // After these a write may have been carried out.
  for (const int status : {200, 500, 504})
    EXPECT_EQ(error_in({status}).kind, ErrorKind::kUnavailable);
  const std::string whole = grpc_request_body("abc");
  EXPECT_EQ(read_grpc_message({200, {{"grpc-status", "0"}}, whole}), "abc");
  for (const std::string& body :
       {std::string(), whole + whole, whole.substr(0, 6), '\1' + whole.substr(1)}) {
    EXPECT_EQ(error_in({200, {{"grpc-status", "0"}}, body}).kind, ErrorKind::kUnavailable);
  }
}

}  // namespace
}  // namespace bellows
