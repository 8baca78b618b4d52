#include "transport/cookie_jar.hpp"

#include <algorithm>
#include <charconv>
#include <ctime>

#include "transport/url.hpp"

namespace mcpgate::transport {
namespace {

using std::chrono::sys_seconds;

// What RFC 6265 asks a client to hold at least.
constexpr std::size_t most_cookies = 50;
constexpr std::size_t longest_cookie = 4096;

sys_seconds wall_time() { return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()); }

std::pair<std::string_view, std::string_view> name_and_value(std::string_view pair) {
  const std::size_t equals = pair.find('=');
  if (equals == std::string_view::npos) return {};
  return {trim_blanks(pair.substr(0, equals)), trim_blanks(pair.substr(equals + 1))};
}

sys_seconds cookie_expiry(const std::vector<std::string_view>& attributes) {
  sys_seconds expires = sys_seconds::max();
  for (const std::string_view attribute : attributes) {
    const auto [name, value] = name_and_value(attribute);
    std::int32_t seconds = 0;
    if (equal_ignoring_case(name, "Max-Age") && std::from_chars(value.begin(), value.end(), seconds).ec == std::errc())
      return wall_time() + std::chrono::seconds(seconds);
    if (!equal_ignoring_case(name, "Expires")) continue;
    std::string date(value);
    std::ranges::replace(date, '-', ' ');
    // A year of two digits is left unread, since it would lie in the first century.
    if (std::tm time{}; ::strptime(date.c_str(), "%a, %d %b %Y %T", &time) != nullptr && time.tm_year >= 0)
      expires = sys_seconds(std::chrono::seconds(::timegm(&time)));
  }
  return expires;
}

}  // namespace

void CookieJar::take_from(const ReceivedHeaders& response) {
  for (const auto& [name, value] : response.all) {
    if (equal_ignoring_case(name, "Set-Cookie")) take(value);
  }
}

void CookieJar::take(std::string_view set_cookie) {
  std::vector<std::string_view> parts = split(set_cookie, ';');
  if (parts.empty() || parts.front().size() > longest_cookie) return;
  const auto [name, value] = name_and_value(parts.front());
  parts.erase(parts.begin());
  std::erase_if(cookies_, [&](const auto& held) { return held.first == name || held.second.expires <= wall_time(); });
  if (!name.empty() && cookies_.size() < most_cookies)
    cookies_.emplace(name, Cookie{std::string(value), cookie_expiry(parts)});
}

void CookieJar::add_to(Headers& request) const {
  if (cookies_.empty()) return;
  const auto given =
      std::ranges::find_if(request, [](const Header& header) { return equal_ignoring_case(header.name, "Cookie"); });
  std::string line = given == request.end() ? "" : given->value;
  std::vector<std::string> fixed;
  for (const std::string_view pair : split(line, ';')) fixed.emplace_back(name_and_value(pair).first);
  for (const auto& [name, cookie] : cookies_) {
    if (cookie.expires > wall_time() && std::ranges::count(fixed, name) == 0)
      line.append(line.empty() ? "" : "; ").append(name).append("=").append(cookie.value);
  }
  if (given != request.end()) {
    given->value = std::move(line);
  } else if (!line.empty()) {
    request.push_back({"Cookie", std::move(line)});
  }
}

}  // namespace mcpgate::transport
