#include "policy/secrets/names.hpp"

#include <bit>
#include <optional>
#include <span>

namespace mcpgate::policy::secrets {
namespace {

struct Ending {
  std::string_view letters;
  NameKind kind;
  bool whole_word = false;
};

using enum NameKind;

// A name is judged by how it ends: db_password holds one, and password_policy does not. The first row wins.
constexpr auto endings = std::to_array<Ending>({
    {"password", password},    {"passwords", password},    {"passwd", password},     {"passphrase", password},
    {"passcode", password},    {"pass", token, true},      {"pwd", password, true},  {"secret", password},
    {"secrets", token},        {"apikey", password},       {"apikeys", password},    {"secretkey", password},
    {"privatekey", password},  {"accesskey", token},       {"signingkey", token},    {"encryptionkey", token},
    {"masterkey", token},      {"accountkey", token},      {"authkey", token},       {"licensekey", token},
    {"sessionkey", token},     {"subscriptionkey", token}, {"appkey", token},        {"clientkey", token},
    {"adminkey", token},       {"servicekey", token},      {"rolekey", token},       {"sharedkey", token},
    {"sshkey", token},         {"hmackey", token},         {"secretkeybase", token}, {"secretstring", password},
    {"accesstoken", password}, {"refreshtoken", password}, {"authtoken", password},  {"apitoken", password},
    {"token", token},          {"credential", token},      {"credentials", token},   {"authorization", password},
    {"requirepass", password}, {"storepass", password},    {"keypass", password},    {"masterauth", password},
    {"pw", password, true},    {"rootpw", password},       {"bindpw", password},     {"psk", token, true},
    {"auth", token, true},     {"cookie", token},          {"cookies", token},
});

// These change nothing at the end of a name.
constexpr auto trailers = std::to_array<std::string_view>(
    {"value", "confirmation", "confirm", "hash", "base", "pem", "data", "field", "input", "box", "textbox"});

// After these, a token is a cursor or a unit of text, and a secret is a flag.
constexpr auto harmless_qualifiers = std::to_array<std::string_view>(
    {"page",   "paging",   "pagination", "next",    "prev",        "previous", "continuation", "continue",
     "cursor", "progress", "sync",       "delta",   "skip",        "resume",   "cancel",       "cancellation",
     "start",  "end",      "stop",       "first",   "last",        "max",      "min",          "per",
     "eos",    "bos",      "pad",        "unk",     "idempotency", "request",  "change",       "from",
     "to",     "is",       "has",        "forward", "backward",    "scroll",   "design"});

constexpr auto code_words = std::to_array<std::string_view>(
    {"true",    "false",   "null",      "none",     "nil",      "undefined",   "string",  "str",   "text",
     "varchar", "boolean", "number",    "required", "optional", "secretstr",   "object",  "await", "function",
     "missing", "invalid", "incorrect", "expired",  "denied",   "same-origin", "redacted"});

constexpr auto schemes = std::to_array<std::string_view>({"bearer ", "basic ", "token ", "apikey ", "bot "});

// For each last letter of an ending or trailer, a bit for each letter that can stand before it.
constexpr auto last_pairs = [] {
  std::array<std::uint32_t, 32> pairs{};
  const auto add = [&](std::string_view word) { pairs[word.back() % 32] |= 1U << (word[word.size() - 2] % 32); };
  for (const Ending& ending : endings) add(ending.letters);
  for (const std::string_view trailer : trailers) add(trailer);
  return pairs;
}();

// For each last letter, a bit for each of the endings that have it.
constexpr auto rows_by_last_letter = [] {
  std::array<std::uint64_t, 32> rows{};
  for (std::size_t row = 0; row < endings.size(); ++row)
    rows[endings[row].letters.back() % 32] |= std::uint64_t{1} << row;
  return rows;
}();

constexpr std::size_t longest_name = 96;

constexpr Alphabet separators{"_-. "};
constexpr Alphabet name_filler = digits.with("_-. ");
// The name without `ending`, whatever its case and separators.
std::optional<std::string_view> strip(std::string_view name, std::string_view ending, bool whole_word) {
  std::size_t at = name.size();
  for (std::size_t left = ending.size(); left-- > 0;) {
    while (at > 0 && separators(name[at - 1])) --at;
    if (at == 0 || lower(name[at - 1]) != ending[left]) return std::nullopt;
    --at;
  }
  const bool joined = at > 0 && letters(name[at - 1]) && !(capitals(name[at]) && small_letters(name[at - 1]));
  if (whole_word && joined) return std::nullopt;
  return name.substr(0, at);
}

bool makes_harmless(std::string_view qualifier, const Ending& ending) {
  const std::size_t end = qualifier.find_last_not_of("_-. ");
  if (end == std::string_view::npos) return false;
  const char last = lower(qualifier[end]);
  const auto qualifies = [&](std::string_view word) {
    return word.back() == last && strip(qualifier, word, true).has_value();
  };
  return qualifies("is") || qualifies("has") ||
         (qualifier.starts_with("--") && (qualifies("no") || qualifies("ask") || qualifies("show"))) ||
         (ending.letters == "token" && std::ranges::any_of(harmless_qualifiers, qualifies));
}

std::string_view trim_filler(std::string_view name) {
  while (!name.empty() && name_filler(name.back())) name.remove_suffix(1);
  return name;
}

bool is_one_of(std::string_view word, std::span<const std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view other) { return same_word(word, other); });
}

}  // namespace

bool is_path(std::string_view value) {
  static constexpr Alphabet path = dotted.with("/~");
  const bool rooted = value.starts_with('/') || value.starts_with("./") || value.starts_with("~/");
  return rooted && path.covers(value) && !alphanumerics.has_run(value, 16);
}

std::size_t scheme_size(std::string_view value) {
  const auto* const scheme = std::ranges::find_if(schemes, [&](auto word) { return starts_with_word(value, word); });
  return scheme == schemes.end() ? 0 : scheme->size();
}

bool is_code_word(std::string_view word) { return is_one_of(word, code_words); }

bool is_computed(std::string_view value) {
  const bool is_variable =
      value.size() > 1 && value.front() == '$' && identifier.covers(value.substr(1)) && !digits.occurs_in(value);
  return is_variable || value.find('}', value.find("${")) != std::string_view::npos ||
         value.find(')', value.find("$(")) != std::string_view::npos;
}

bool looks_made_up(std::string_view value) {
  static constexpr auto terms =
      std::to_array<std::string_view>({"sha", "scram-", "pbkdf2", "argon2", "base64", "oauth2", "utf", "aes", "rfc",
                                       "iso", "http", "cve-", "ed25519", "x509"});
  static constexpr Alphabet code{" ()[]{}<>,"};
  const bool is_term =
      value.size() < 14 && std::ranges::any_of(terms, [&](auto term) { return starts_with_word(value, term); });
  // As in "password2".
  const bool is_numbered_name =
      value.size() > 2 && letters(value[value.size() - 2]) && classify_name(value) != ordinary;
  return value.size() >= 6 && digits.occurs_in(value) && letters.occurs_in(value) && !code.occurs_in(value) &&
         !is_term && !is_path(value) && !value.contains("://") && !is_numbered_name;
}

NameKind classify_name(std::string_view name) {
  name = trim_filler(name);
  if (name.size() < 2 || ((last_pairs[name.back() & 31] >> (name[name.size() - 2] & 31)) & 1U) == 0) return ordinary;
  const char last = lower(name.back());
  for (std::uint64_t rows = rows_by_last_letter[last & 31]; rows != 0; rows &= rows - 1) {
    const Ending& ending = endings[std::countr_zero(rows)];
    if (ending.letters.size() > name.size()) continue;
    const auto qualifier = strip(name, ending.letters, ending.whole_word);
    if (!qualifier) continue;
    if (!qualifier->empty() && makes_harmless(*qualifier, ending)) return ordinary;
    // The shell's working directory.
    return name == "PWD" ? token : ending.kind;
  }
  for (const std::string_view trailer : trailers) {
    if (trailer.back() != last || name.size() > longest_name) continue;
    if (const auto stem = strip(name, trailer, true)) return classify_name(*stem);
  }
  return ordinary;
}

bool is_placeholder(std::string_view value) {
  static constexpr Alphabet filler{"*.xX"};
  static constexpr Alphabet variable = capitals.with("_");
  const auto wrapped = [&](std::string_view open, char close) {
    return value.starts_with(open) && value.find(close) >= value.size() - 2 && value.ends_with(close);
  };
  return filler.covers(value) || wrapped("${", '}') || wrapped("$(", ')') || wrapped("<", '>') || wrapped("{{", '}') ||
         wrapped("[masked:", ']') || value == "%s" || value == "{}" || value == "${{" || value == "{{" ||
         (wrapped("{", '}') && dotted.covers(value.substr(1, value.size() - 2))) ||
         (value.starts_with('$') && variable.covers(value.substr(1))) ||
         (value.starts_with("YOUR_") && variable.covers(value));
}

bool is_secret_value(NameKind kind, std::string_view value) {
  if (kind == ordinary || is_placeholder(value.substr(scheme_size(value)))) return false;
  if (kind == password) return true;
  const bool ledger_address = value.size() == 42 && value.starts_with("0x");
  const bool words = value.substr(scheme_size(value)).contains(' ') && !value.contains('=');
  return value.size() >= 8 && !ledger_address && !words && !is_path(value) && !is_one_of(value, code_words);
}

}  // namespace mcpgate::policy::secrets
