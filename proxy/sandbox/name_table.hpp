#pragma once

#include <map>
#include <string>
#include <vector>

namespace mcpgate::sandbox {

// Where a sandboxed program finds the gateway's HTTP proxy.
inline constexpr std::string_view proxy_address = "198.18.0.1";
inline constexpr std::uint16_t proxy_port = 3128;

// A sandbox's DNS. It asks nobody: each name gets a made-up address of the range that is kept for tests of networks.
// When the program connects to that address, the gateway knows which name it means.
class NameTable {
 public:
  // The reply to a DNS query; empty if that is none.
  std::string answer(std::string_view query);
  // The name that the address stands for, or else the address.
  [[nodiscard]] std::string host_at(const std::string& address) const;

 private:
  std::string address_bytes_of(const std::string& name);

  std::vector<std::string> names_;  // by number; the oldest gives way
  std::map<std::string, std::size_t> numbers_;
  std::size_t given_ = 0;
};

}  // namespace mcpgate::sandbox
