#include "policy/secrets/members.hpp"

#include <algorithm>

namespace mcpgate::policy::secrets {
namespace {

constexpr std::size_t longest_label = 200;
constexpr Alphabet breaks_word{" \t\r\n\"'`\\;|&<>"};

bool is_among(std::string_view key, std::initializer_list<std::string_view> keys) {
  return std::ranges::any_of(keys, [&](std::string_view other) { return same_word(key, other); });
}

// A page's element is described freely: "Confirm password textbox", "input[type=password]", "API key (required)".
NameKind kind_of_element(std::string_view label) {
  NameKind kind = NameKind::ordinary;
  label = label.substr(0, longest_label);
  for (std::size_t end = 1; end <= label.size(); ++end) {
    if (!letters(label[end - 1]) || (end < label.size() && small_letters(label[end]))) continue;
    kind = std::max(kind, classify_name(label.substr(0, end)));
    const std::string_view word = label.substr(0, end);
    for (const std::string_view code : {"PIN", "OTP", "CVV", "CVC"}) {
      if (word.ends_with(code) && starts_a_word(word, end - code.size())) kind = NameKind::password;
    }
  }
  return kind;
}

bool is_flag(json::Value element) { return element.string().starts_with('-'); }

std::string_view program_of(json::Value array, json::Value parent) {
  // A short object, as that of a command is, so that many arrays in one cost no more than one.
  if (parent.size() > 16 || (parent["args"].node() != array.node() && parent["arguments"].node() != array.node()))
    return {};
  for (const std::string_view key : {"command", "cmd", "program", "executable"}) {
    if (parent[key].is_string()) return parent[key].string().substr(0, longest_label);
  }
  return {};
}

// Reads the elements as the command line that they would make.
std::vector<ElementSecret> in_command_line(json::Value array, std::string_view program, const SecretScanner& scanner) {
  std::string line(program);
  for (const json::Value element : array.elements()) {
    line += ' ';
    for (const char letter : element.string()) line += breaks_word(letter) ? '_' : letter;
  }
  const std::vector<SecretMatch> matches = scanner.find(line);
  auto match = matches.begin();
  std::vector<ElementSecret> found;
  std::size_t start = program.size() + 1;
  NameKind flagged = NameKind::ordinary;
  for (const json::Value element : array.elements()) {
    const std::string_view word = element.string();
    while (match != matches.end() && match->offset < start) ++match;
    if (!is_flag(element) && is_secret_value(flagged, word) && !is_computed(word) && !is_path(word)) {
      found.push_back({element, {0, word.size(), "password"}});
    } else if (match != matches.end() && match->offset + match->size <= start + word.size()) {
      // An element with blanks may be a script, which is scanned by itself and must not vanish behind one mask.
      if (match->offset == start || !breaks_word.occurs_in(word))
        found.push_back({element, {match->offset - start, match->size, match->kind}});
    }
    flagged = is_flag(element) && base64url.covers(word) ? classify_name(word) : NameKind::ordinary;
    start += word.size() + 1;
  }
  return found;
}

}  // namespace

bool is_value_key(std::string_view key) {
  return ends_with_word(key, "value") || is_among(key, {"text", "val", "values", "keys", "input"});
}

Labels::Labels(json::Value object) {
  for (const auto [key, value] : object.members()) {
    const std::string_view label = value.string();
    if (label.empty()) continue;
    if (is_among(key, {"element", "selector", "locator", "label", "field", "placeholder", "target"})) {
      by_element_ = std::max(by_element_, kind_of_element(label));
    } else if (ends_with_word(key, "name") || ends_with_word(key, "key") ||
               is_among(key, {"id", "header", "variable", "path"})) {
      by_name_ = std::max(by_name_, classify_name(label));
    } else if (same_word(key, "type") && is_among(label, {"password", "SecureString"})) {
      by_name_ = NameKind::password;
    }
  }
}

NameKind Labels::kind_of(json::Member value) const {
  if (ends_with_word(value.key, "value")) return std::max(by_name_, by_element_);
  // A note that is called "Reset password" has a text too.
  return std::max(by_element_, value.value.string().contains(' ') ? NameKind::ordinary : by_name_);
}

std::vector<ElementSecret> secrets_by_place(json::Value array, json::Value parent, const SecretScanner& scanner) {
  if (array.size() == 0 || !(*array.elements().begin()).is_string()) return {};
  const std::string_view program = program_of(array, parent);
  const bool is_command =
      parent.size() <= 16 && (parent["command"].node() == array.node() || parent["argv"].node() == array.node());
  if (!program.empty() || is_command || std::ranges::any_of(array.elements(), is_flag))
    return in_command_line(array, program, scanner);
  if (array.size() != 2) return {};
  const json::Value second = *std::next(array.elements().begin());
  const std::string_view value = second.string();
  const bool is_pair =
      is_secret_value(classify_name((*array.elements().begin()).string()), value) && looks_made_up(value);
  return is_pair ? std::vector<ElementSecret>{{second, {0, value.size(), "password"}}} : std::vector<ElementSecret>();
}

}  // namespace mcpgate::policy::secrets
