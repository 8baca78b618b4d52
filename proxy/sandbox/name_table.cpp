#include "proxy/sandbox/name_table.hpp"

#include "proxy/config/sandbox.hpp"
#include "transport/sockets.hpp"

namespace mcpgate::sandbox {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t header_size = 12;
constexpr std::size_t longest_query = 512;
constexpr std::size_t most_names = 8192;
constexpr std::string_view made_up_network = "\xC6\x13";  // 198.19
constexpr std::string_view ipv4_question = "\0\1\0\1"sv;
// For the question's name, valid for a minute, with four bytes to follow.
constexpr std::string_view ipv4_record = "\xC0\x0C\0\1\0\1\0\0\0\x3C\0\4"sv;
constexpr char no_such_name = 3;

std::size_t byte_at(std::string_view bytes, std::size_t at) { return static_cast<unsigned char>(bytes[at]); }

}  // namespace

std::string NameTable::answer(std::string_view query) {
  const bool is_one_question = query.size() > header_size && byte_at(query, 2) < 8 && query.substr(4, 2) == "\0\1"sv;
  if (!is_one_question) return {};
  query = query.substr(0, longest_query);
  std::string dotted;
  std::size_t at = header_size;
  for (; at < query.size() && query[at] != 0; at += 1 + byte_at(query, at))
    dotted.append(query.substr(at + 1, byte_at(query, at))).push_back('.');
  const std::size_t end = at + 1 + ipv4_question.size();
  if (end > query.size()) return {};

  const std::string name = config::normal_host(dotted);
  const bool has_address = !name.empty() && query.substr(at + 1, ipv4_question.size()) == ipv4_question;
  std::string reply(query.substr(0, end));
  reply[2] = static_cast<char>(0x80U | (byte_at(query, 2) & 1U));
  reply[3] = static_cast<char>(0x80 | (name.empty() ? no_such_name : 0));
  reply.replace(6, 6, has_address ? "\0\1\0\0\0\0"sv : "\0\0\0\0\0\0"sv);
  if (has_address) reply.append(ipv4_record).append(address_bytes_of(name));
  return reply;
}

std::string NameTable::address_bytes_of(const std::string& name) {
  if (name == "localhost") return transport::parse_ip_address("127.0.0.1");
  const auto [entry, is_new] = numbers_.try_emplace(name, given_ % most_names);
  const std::size_t number = entry->second;
  if (is_new && given_++ < most_names) {
    names_.push_back(name);
  } else if (is_new) {
    numbers_.erase(std::exchange(names_[number], name));
  }
  return std::string(made_up_network) + static_cast<char>((number + 1) / 256) + static_cast<char>(number + 1);
}

std::string NameTable::host_at(const std::string& address) const {
  const std::string bytes = transport::parse_ip_address(address);
  if (bytes.size() != 4 || !bytes.starts_with(made_up_network)) return address;
  const std::size_t number = (256 * byte_at(bytes, 2)) + byte_at(bytes, 3) - 1;
  return number < names_.size() ? names_[number] : address;
}

}  // namespace mcpgate::sandbox
