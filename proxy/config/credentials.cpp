#include "proxy/config/credentials.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <string>

#include "mcp/characters.hpp"
#include "policy/secrets/scanner.hpp"
#include "transport/http.hpp"

namespace mcpgate::config {
namespace {

constexpr std::size_t none = std::string_view::npos;

// A name with a word that is, or ends in, one of these names a credential...
constexpr auto secret_endings =
    std::to_array<std::string_view>({"token", "secret", "password", "passwd", "passphrase", "apikey", "credential",
                                     "credentials", "authorization", "cookie"});
constexpr auto secret_words =
    std::to_array<std::string_view>({"key", "auth", "pass", "pwd", "pat", "sig", "signature", "bearer", "jwt"});
// ...unless its last word says that it is only about one.
constexpr auto harmless_last_words = std::to_array<std::string_view>(
    {"file",   "path",  "dir",    "url",      "uri",     "endpoint", "host",   "port",
     "id",     "name",  "user",   "username", "type",    "method",   "mode",   "ttl",
     "header", "scope", "scopes", "region",   "enabled", "sha",      "commit", "provider"});
constexpr auto switches =
    std::to_array<std::string_view>({"true", "false", "yes", "no", "on", "off", "none", "0", "1"});
constexpr auto schemes = std::to_array<std::string_view>({"bearer ", "basic ", "token ", "bot ", "apikey "});

bool is_alphanumeric(unsigned char letter) { return std::isalnum(letter) != 0; }
bool is_upper(unsigned char letter) { return std::isupper(letter) != 0; }
bool is_lower(unsigned char letter) { return std::islower(letter) != 0; }
bool is_digit(unsigned char letter) { return std::isdigit(letter) != 0; }
bool is_name_letter(char letter) { return is_alphanumeric(letter) || letter == '_' || letter == '-'; }

bool among(const auto& words, std::string_view word) {
  return std::ranges::any_of(words,
                             [&](std::string_view known) { return transport::equal_ignoring_case(known, word); });
}

enum class Label : std::uint8_t { neutral, secret, harmless };

Label classify(std::string_view name) {
  std::vector<std::string> words;
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (!is_alphanumeric(name[at])) continue;
    if (at == 0 || !is_alphanumeric(name[at - 1]) || (is_upper(name[at]) && is_lower(name[at - 1])))
      words.emplace_back();
    words.back() += mcp::lower(name[at]);
  }
  if (!words.empty() && among(harmless_last_words, words.back())) return Label::harmless;
  const bool secret = std::ranges::any_of(words, [](const std::string& word) {
    return among(secret_words, word) ||
           std::ranges::any_of(secret_endings, [&](std::string_view ending) { return word.ends_with(ending); });
  });
  return secret ? Label::secret : Label::neutral;
}

// Base64 may begin with a slash too, but has capitals and no dot.
bool is_path(std::string_view text) {
  return text.starts_with("./") || text.starts_with("../") || text.starts_with("~/") ||
         (text.starts_with('/') && (text.contains('.') || std::ranges::none_of(text, is_upper)));
}

bool looks_random(std::string_view text) {
  if (text.size() < 16 ||
      !std::ranges::all_of(text, [](char c) { return is_name_letter(c) || c == '+' || c == '='; })) {
    return false;
  }
  for (std::size_t start = 0; start < text.size();) {
    const std::string_view run = text.substr(start, text.find_first_of("_-+=", start) - start);
    const auto digits = static_cast<std::size_t>(std::ranges::count_if(run, is_digit));
    if (run.size() >= 12 && digits >= 2 && digits < run.size()) return true;
    start += run.size() + 1;
  }
  return false;
}

// Each function adds views into the text that it is given.
using Found = std::vector<std::string_view>;

void find_labelled(Label label, std::string_view value, Found& found) {
  const std::size_t scheme = scheme_size(value);
  value.remove_prefix(scheme);
  if (value.empty() || is_path(value) || among(switches, value)) return;
  if (label == Label::secret || scheme > 0 ||
      (label == Label::neutral && !value.starts_with('-') && looks_random(value))) {
    found.push_back(value);
  }
}

// "--token=x", "?key=x", "Password=x;", "Authorization: Bearer x" and {"token": "x"}.
void find_assigned(std::string_view text, Found& found) {
  for (std::size_t sign = text.find_first_of("=:"); sign != none; sign = text.find_first_of("=:", sign + 1)) {
    std::string_view name = text.substr(0, sign);
    if (name.ends_with('"')) name.remove_suffix(1);
    const auto name_size = std::ranges::find_if_not(name.rbegin(), name.rend(), is_name_letter) - name.rbegin();
    name.remove_prefix(name.size() - name_size);
    const Label label = classify(name);
    const bool is_host = text.substr(0, name.data() - text.data()).ends_with("//");
    if (label != Label::secret || is_host) continue;

    std::string_view value = text.substr(std::min(text.find_first_not_of(" \"'", sign + 1), text.size()));
    const bool whole_argument = name.data() == text.data() && name.starts_with('-');
    if (!whole_argument) value = value.substr(0, value.find_first_of("&;\"' \n", scheme_size(value)));
    find_labelled(label, value, found);
    sign = value.data() + value.size() - text.data() - 1;
  }
}

// A password, or a token that stands as the user, a path segment or a query value.
void find_in_url(std::string_view text, Found& found) {
  const std::size_t slashes = text.find("://");
  if (slashes == none) return;
  std::string_view rest = text.substr(slashes + 3);
  rest = rest.substr(0, rest.find_first_of(" \"\n"));
  const std::size_t colon = rest.find(':');
  const std::size_t at_sign = rest.rfind('@', rest.find_first_of("/?", rest.find('@')));
  if (at_sign != none && colon < at_sign && colon < rest.find('/')) {
    const std::size_t after_digits = rest.find_first_not_of("0123456789", colon + 1);
    const bool is_port = after_digits > colon + 1 && rest[after_digits] == '/';
    if (!is_port && at_sign > colon + 1) found.push_back(rest.substr(colon + 1, at_sign - colon - 1));
  }
  for (std::size_t start = 0; start < rest.size();) {
    const std::string_view part = rest.substr(start, rest.find_first_of("/?&=@:#", start) - start);
    if (looks_random(part)) found.push_back(part);
    start += part.size() + 1;
  }
}

}  // namespace

std::string_view label_of_argument(std::string_view previous, std::string_view argument) {
  const bool takes_value = previous.starts_with('-') && !previous.contains('=') && !previous.starts_with("--no-");
  return takes_value && !argument.starts_with("--") ? previous : "";
}

std::size_t scheme_size(std::string_view text) {
  const std::size_t size = text.find(' ') + 1;
  return among(schemes, text.substr(0, size)) ? size : 0;
}

std::vector<Span> find_credentials(std::string_view label, std::string_view text) {
  static const policy::SecretScanner well_known;
  Found found;
  find_labelled(classify(label), text, found);
  find_assigned(text, found);
  find_in_url(text, found);
  for (const policy::SecretMatch& match : well_known.find(text)) found.push_back(text.substr(match.offset, match.size));

  std::ranges::sort(found, {}, [](std::string_view part) { return part.data(); });
  std::vector<Span> spans;
  for (const std::string_view part : found) {
    const auto offset = static_cast<std::size_t>(part.data() - text.data());
    if (spans.empty() || offset > spans.back().offset + spans.back().size) spans.push_back({offset, 0});
    spans.back().size = std::max(spans.back().size, offset + part.size() - spans.back().offset);
  }
  return spans;
}

bool is_distinctive(std::string_view credential) {
  const bool word_or_number = std::ranges::all_of(credential, is_lower) || std::ranges::all_of(credential, is_digit);
  return credential.size() >= (word_or_number ? 12 : 6);
}

bool is_sendable_key(std::string_view key) {
  return !key.empty() && std::ranges::none_of(key, [](char c) { return c <= ' ' || c > '~'; });
}

}  // namespace mcpgate::config
