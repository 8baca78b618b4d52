#pragma once

#include <chrono>
#include <map>
#include <string>

#include "transport/http.hpp"

namespace mcpgate::transport {

// The cookies that one origin has set, such as a load balancer's, to be sent back with every request to it. Since
// a jar never serves another origin, `Domain`, `Path` and `Secure` are not read. Not thread-safe.
class CookieJar {
 public:
  void take_from(const ReceivedHeaders& response);
  // A Cookie header that is there already is kept, and its cookies win.
  void add_to(Headers& request) const;

 private:
  struct Cookie {
    std::string value;
    std::chrono::sys_seconds expires;
  };
  void take(std::string_view set_cookie);

  std::map<std::string, Cookie, std::less<>> cookies_;
};

}  // namespace mcpgate::transport
