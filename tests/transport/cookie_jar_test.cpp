#include "transport/cookie_jar.hpp"

#include <gtest/gtest.h>

namespace mcpgate::transport {
namespace {

std::string cookies_after(std::initializer_list<std::string_view> lines, Headers request = {}) {
  CookieJar jar;
  for (const std::string_view line : lines) jar.take_from({{{"set-cookie", line}}});
  jar.add_to(request);
  return request.empty() ? "none" : request.back().value;
}

TEST(CookieJar, SendsTheLatestValueOfEachCookieWithoutItsAttributes) {
  EXPECT_EQ(cookies_after({"a=1; Path=/; HttpOnly", "b = x=y ; Expires=Fri, 01 Jan 2100 00:00:00 GMT", "a=2"}),
            "a=2; b=x=y");
  EXPECT_EQ(cookies_after({"", ";", "nameless", "=1"}), "none");
}

TEST(CookieJar, ForgetsACookieThatHasExpired) {
  for (const char* ending : {"a=; Max-Age=0", "a=1; max-age=-1", "a=gone; expires=Thu, 01-Jan-1970 00:00:01 GMT"})
    EXPECT_EQ(cookies_after({"a=1", ending}), "none") << ending;
  EXPECT_EQ(cookies_after({"a=1; Expires=Thu, 01 Jan 1970 00:00:01 GMT; Max-Age=60"}), "a=1");
}

TEST(CookieJar, KeepsAConfiguredCookie) {
  EXPECT_EQ(cookies_after({"a=1", "b=2"}, {{"cookie", "a=mine"}}), "a=mine; b=2");
}

}  // namespace
}  // namespace mcpgate::transport
