#include "cli/web/access.h"

#include <gtest/gtest.h>

namespace levada::cli {
namespace {

constexpr const char* kToken = "0123456789abcdef";

HttpRequest From(std::string peer, std::string host = "localhost:9464") {
  return {.peer = std::move(peer), .headers = {{"host", std::move(host)}}};
}

HttpRequest With(HttpRequest request, std::string header, std::string value) {
  request.headers.emplace(std::move(header), std::move(value));
  return request;
}

TEST(AccessTest, OnlyLoopbackSeesRowsWithNoToken) {
  for (const char* peer : {"127.0.0.1", "127.8.9.1", "::1", "::ffff:127.0.0.1"})
    EXPECT_EQ(AccessOf(From(peer), std::nullopt), Access::kRows) << peer;
  for (const char* peer : {"192.0.2.7", "::ffff:192.0.2.7", "2001:db8::1", "1.0.0.127", "0.0.0.0", ""})
    EXPECT_EQ(AccessOf(From(peer), std::nullopt), Access::kNotLocal) << peer;
}

TEST(AccessTest, TheHostMustNameLoopbackToo) {
  for (const char* host : {"localhost", "LocalHost:1", "127.0.0.1", "127.0.0.1:9464", "[::1]", "[::1]:9464"})
    EXPECT_EQ(AccessOf(From("127.0.0.1", host), std::nullopt), Access::kRows) << host;
  for (const char* host : {"", ":80", "[]", "[]:80", "example.com", "localhost.example.com",
                           "127.0.0.1.example.com:80", "localhost:80@example.com", "0.0.0.0:9464"})
    EXPECT_EQ(AccessOf(From("127.0.0.1", host), std::nullopt), Access::kNotLocal) << host;
  EXPECT_EQ(AccessOf({.peer = "127.0.0.1"}, std::nullopt), Access::kNotLocal);
  EXPECT_EQ(AccessOf(With(From("127.0.0.1"), "host", "example.com"), std::nullopt), Access::kNotLocal);
}

TEST(AccessTest, AProxyIsNotLocal) {
  for (const char* header : {"forwarded", "via", "x-real-ip", "x-forwarded-for", "x-forwarded-host"})
    EXPECT_EQ(AccessOf(With(From("127.0.0.1"), header, "127.0.0.1"), std::nullopt), Access::kNotLocal);
}

TEST(AccessTest, ATokenIsAskedOfEveryoneAndMustBeExact) {
  const auto showing = [](std::string value) {
    return AccessOf(With(From("192.0.2.7", "example.com"), "authorization", std::move(value)), kToken);
  };
  EXPECT_EQ(AccessOf(From("127.0.0.1"), kToken), Access::kNeedsToken);
  EXPECT_EQ(showing("bearer 0123456789abcdef"), Access::kRows);
  EXPECT_EQ(showing("Basic 0123456789abcdef"), Access::kNeedsToken);
  for (const char* wrong :
       {"Bearer ", "Bearer 0123456789abcde", "Bearer 0123456789abcdef0", "Bearer 0123456789abcdeF"})
    EXPECT_EQ(showing(wrong), Access::kWrongToken) << wrong;
}

TEST(ListenAddressTest, IsLoopbackUnlessAHostIsNamed) {
  for (const auto& [typed, meant] : {std::pair{"9464", "127.0.0.1:9464"},
                                     {":0", "127.0.0.1:0"},
                                     {"0.0.0.0:80", "0.0.0.0:80"},
                                     {"[::]:80", "[::]:80"}}) {
    EXPECT_EQ(ListenAddress::Parse(typed).value().Text(), meant);
  }
  for (const char* typed :
       {"", "65536", "-1", "localhost", "::1:80", "http://localhost:80", "[::1]", "[:80", "[]:80"})
    EXPECT_FALSE(ListenAddress::Parse(typed)) << typed;
}

}  // namespace
}  // namespace levada::cli
