#include "fuzz/targets.hpp"
#include "proxy/sandbox/name_table.hpp"
#include "proxy/sandbox/proxy_request.hpp"

// An input is read as what a sandboxed program sends to its HTTP proxy and to its DNS, and as an entry of `network`.
namespace mcpgate::fuzz {
namespace {

void check_admission(const sandbox::Destination& wanted) {
  static const sandbox::HostList list({{"a.example", 443}, {"*.b.example"}, {"localhost", 5432}},
                                      "192.0.2.7 c.b.example\n");
  const auto passage = list.admit(wanted);
  if (!passage) return;
  const auto& [host, port] = passage->destination;
  require(port == wanted.port && (passage->destination.text() == "a.example:443" || host.ends_with(".b.example") ||
                                  passage->destination.text() == "localhost:5432" || host == "192.0.2.7"),
          "only a listed host is dialled");
  require(host.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.") == std::string::npos,
          "a host can stand in a URL");
}

void check_proxy_request(std::string_view input) {
  using Result = transport::HttpParser::Result;
  transport::MessageHead head;
  if (transport::HttpParser::for_requests()->read_head(input, head, false) != Result::complete) return;
  const auto request = sandbox::read_proxy_request(head);
  if (!request) return;
  require(config::HostPattern::parse(request->destination.text()) == request->destination,
          "a destination has one spelling");
  check_admission(request->destination);
  if (request->head.empty()) return;
  std::string_view passed_on = request->head;
  transport::MessageHead again;
  const Result result = transport::HttpParser::for_requests()->read_head(passed_on, again, false);
  if (result == Result::too_large) return;
  require(result == Result::complete && passed_on.empty(), "the destination gets exactly one head");
  require(again.target.starts_with('/') && again.headers.count("Host") == 1, "it names one host");
  require(config::HostPattern::parse(again.headers["Host"]).value().host == request->destination.host,
          "that is the judged one");
}

void check_name_query(std::string_view query) {
  sandbox::NameTable names;
  const std::string reply = names.answer(query);
  if (reply.empty()) return;
  require(reply.size() <= query.size() + 16 && reply.starts_with(query.substr(0, 2)), "a reply fits its query");
  require(names.answer(query) == reply && names.answer(reply).empty(),
          "a name keeps its address, and a reply gets none");
  const std::string host = names.host_at("198.19.0.1");
  require(config::normal_host(host) == host, "an address stands for a proper name");
  check_admission({host, 443});
}

}  // namespace

void check_proxy(std::string_view input) {
  using namespace std::string_literals;
  check_proxy_request(input);
  // So that seeds can be text.
  std::string with_line_ends;
  for (const char c : input) with_line_ends += c == '\n' ? "\r\n" : std::string(1, c);
  check_proxy_request(with_line_ends + "\r\n\r\n");
  check_name_query(input);
  check_name_query("id\1\0\0\1\0\0\0\0\0\0"s + static_cast<char>(input.size()) + std::string(input) + "\0\0\1\0\1"s);
  if (const auto pattern = config::HostPattern::parse(input))
    require(config::HostPattern::parse(pattern->text()) == pattern, "a pattern comes back");
}

}  // namespace mcpgate::fuzz
