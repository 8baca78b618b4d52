#include "policy/secrets/assignments.hpp"

#include <optional>

#include "policy/secrets/names.hpp"

namespace mcpgate::policy::secrets {
namespace {

// A value is judged by this much of its start.
constexpr std::size_t name_window = 96;
// How far a `value` may stand from its `name`.
constexpr std::size_t pair_window = 200;

constexpr Alphabet quotes{"\"'`"};
constexpr Alphabet bare_value = Alphabet(" \t\r\n\"'`\\").complement();
constexpr Alphabet rest_of_line = Alphabet("\r\n\"'\\").complement();
constexpr Alphabet closing_marks = quotes.with("\\]");
constexpr Alphabet white_space = blanks.with("\r\n");

struct Assignment {
  std::string_view name;
  NameKind kind = NameKind::ordinary;
  char sign = 0;          // '=', ':', ' ' after a flag or '>' after a tag
  bool tight = false;     // no blank around the sign, as in shells and URLs
  bool listed = false;    // in a query or a connection string
  bool loose = false;     // nothing but its place says that the value belongs to the name
  bool labelled = false;  // it is the `value` beside `name: NAME`
  std::string_view rest;
};

// `escapes` backslashes stand before the opening quote, as in JSON that is itself inside a JSON string.
std::string_view quoted_value(std::string_view rest, std::size_t escapes) {
  const char quote = rest[escapes];
  const std::string_view inside = rest.substr(escapes + 1);
  std::size_t slashes = 0;
  for (std::size_t at = 0; at < inside.size(); ++at) {
    if (inside[at] == '\n') return inside.substr(0, at);
    // SQL and YAML double a quote inside a string.
    if (at > 0 && quote == '\'' && inside.substr(at).starts_with("''")) {
      ++at;
      continue;
    }
    if (inside[at] == quote && slashes % (2 * escapes + 2) == escapes) return inside.substr(0, at - escapes);
    slashes = inside[at] == '\\' ? slashes + 1 : 0;
  }
  return inside;
}

bool is_member_access(std::string_view value) {
  const std::size_t size = small_letters.run(value).size();
  return size > 2 && value.substr(size).starts_with('.') && value.size() < 40;
}

// As in a shell, a query, a tag or a pair of a name and a value.
bool is_never_code(const Assignment& assignment) {
  const bool shell_name = !small_letters.occurs_in(assignment.name) || assignment.name.starts_with('-');
  return assignment.labelled || assignment.sign == '>' ||
         (assignment.sign == '=' && assignment.tight && (shell_name || assignment.listed));
}

// Tells `password: hunter2` from `password: string` and `token = lexer.next()`.
bool is_literal(const Assignment& assignment, std::string_view value) {
  static constexpr Alphabet chain = identifier.with(".:->?*&!");
  static constexpr Alphabet closers{",;:)}]"};
  const bool in_list = closers(value.back());
  while (!value.empty() && closers(value.back())) value.remove_suffix(1);
  if (!is_secret_value(assignment.kind, value) || is_code_word(value) || is_path(value)) return false;
  if (assignment.loose) return looks_made_up(value);
  if (is_never_code(assignment)) return true;
  const std::string_view head = chain.run(value);
  const std::string_view tail = value.substr(head.size());
  if (tail.find_first_of("([{<") == 0 || value.size() < 4 || value.front() == '$') return false;
  const bool has_digit = digits.occurs_in(value);
  if (tail.empty() && !has_digit && (head.contains('.') || head.contains("::") || head.contains("->"))) return false;
  if (in_list && tail.empty() && (!has_digit || classify_name(head) != NameKind::ordinary)) return false;
  if (value == assignment.name || (assignment.kind == NameKind::token && is_member_access(head))) return false;
  if (has_digit) return assignment.kind == NameKind::password || (letters.occurs_in(value) && !head.contains("::"));
  if (assignment.kind != NameKind::password || same_word(value, assignment.name)) return false;
  if (!tail.empty() || assignment.sign == ' ' || (assignment.sign == '=' && assignment.tight)) return true;
  // A plain word counts only as the whole value of a line of YAML.
  const std::string_view after = assignment.rest.substr(value.size());
  return assignment.sign == ':' && value.size() >= 6 && !value.contains('_') &&
         (after.empty() || after.front() == '\n' || after.front() == '\r');
}

std::string_view bare(const Assignment& assignment, std::string_view rest) {
  // A cookie header holds several pairs.
  if (assignment.sign == ':' && ends_with_word(assignment.name, "cookie")) return rest_of_line.run(rest);
  for (std::size_t at = 0; at < rest.size(); ++at) {
    const bool next_pair = (rest[at] == '&' || rest[at] == ';') && assignment.listed;
    if (!bare_value(rest[at]) || next_pair || (rest[at] == '<' && assignment.sign == '>')) return rest.substr(0, at);
  }
  return rest;
}

Span assigned_value(const Assignment& assignment, std::string_view text) {
  static constexpr Alphabet backslash{"\\"};
  // These follow a quote that closes a string, as in prompt("Password: ").
  static constexpr Alphabet after_string{" ),;"};
  std::string_view rest = assignment.rest;
  // N'…' in SQL, b"…" in Python.
  if (rest.size() > 1 && std::string_view("NEbru@").contains(rest[0]) && quotes(rest[1])) rest.remove_prefix(1);
  const std::size_t escapes = backslash.run(rest.substr(0, 7)).size();
  if (escapes < rest.size() && quotes(rest[escapes])) {
    const std::string_view sample = quoted_value(rest.substr(0, name_window), escapes);
    if (!is_secret_value(assignment.kind, sample) || after_string(sample.front()) || is_computed(sample)) return {};
    if (assignment.loose && !looks_made_up(sample.substr(scheme_size(sample)))) return {};
    return span_of(quoted_value(rest, escapes).substr(scheme_size(sample)), text);
  }
  const std::size_t scheme = scheme_size(rest);
  rest.remove_prefix(scheme);
  const std::string_view sample = bare(assignment, rest.substr(0, name_window));
  if (is_placeholder(sample) || is_computed(sample) || sample.starts_with("$(") || sample.starts_with("${") ||
      sample.starts_with('{') || sample.starts_with('['))
    return {};
  const bool after_scheme =
      scheme > 0 && !assignment.loose && sample.size() >= 6 && assignment.kind == NameKind::password;
  if (!after_scheme && !is_literal(assignment, sample)) return {};
  const std::string_view value = bare(assignment, rest);
  return span_of(value.substr(0, value.find_last_not_of(",;") + 1), text);
}

// A name that holds a stem, with what stands around it.
struct Name {
  std::string_view text;
  std::string_view before;
  NameKind kind = NameKind::ordinary;
  std::size_t closing = 0;  // quotes and brackets after it
  std::size_t gap = 0;      // blanks after those
  std::string_view rest;

  [[nodiscard]] char previous() const { return before.empty() ? ' ' : before.back(); }
};

std::string_view without_blanks(std::string_view rest) { return rest.substr(blanks.run(rest).size()); }

bool starts_string(std::string_view rest) {
  const std::size_t at = rest.substr(0, 4).find_first_not_of("\\NE");
  return at != std::string_view::npos && quotes(rest[at]);
}

// Moves past the `str = ` of `password: str = "…"`, and the `|` that puts a YAML value on the next line.
std::string_view past_type_or_block(std::string_view rest) {
  const std::string_view head = identifier.run(rest.substr(0, 12));
  if (rest.substr(head.size()).starts_with(" = ") && is_code_word(head)) return rest.substr(head.size() + 3);
  if (!rest.starts_with('|') && !rest.starts_with('>')) return rest;
  const std::string_view after = rest.substr(rest.substr(1).starts_with('-') ? 2 : 1);
  return after.starts_with('\n') || after.starts_with("\r\n") ? after.substr(white_space.run(after).size()) : rest;
}

std::size_t sign_size(const Name& name) {
  const std::string_view rest = name.rest;
  if (rest.starts_with("==") || rest.starts_with("::") || rest.starts_with("://")) return 0;
  if (rest.starts_with("=>") || rest.starts_with(":=") || (rest.starts_with("<- ") && name.gap > 0)) return 2;
  if (starts_with_word(rest, "%3D")) return 3;
  return rest.front() == '=' || rest.front() == ':' || (rest.front() == '>' && name.previous() == '<') ? 1 : 0;
}

// NAME=value, "name": "value" and <name>value.
std::optional<Assignment> after_sign(const Name& name, std::size_t size) {
  const std::string_view rest = name.rest.substr(size);
  const char before = name.previous();
  Assignment found{.name = name.text,
                   .sign = name.rest.front() == '%' || name.rest.front() == '<' ? '=' : name.rest.front()};
  found.rest = without_blanks(rest);
  found.tight = name.gap == 0 && found.rest.size() == rest.size();
  found.listed = before == '?' || before == '&' || before == ';';
  // In arn:aws:secretsmanager:…:secret:name and /token:latest the colon joins the parts of a name.
  const bool windows_flag = name.before.ends_with(" /") && starts_with_word(name.text, "pass");
  if (found.sign == ':' && found.tight && (before == ':' || before == '/') && name.closing == 0 && !windows_flag)
    return {};
  if (found.sign == ':') found.rest = past_type_or_block(found.rest);
  return found;
}

// --name value, NAME 'value', `set name value` and "the password is value".
std::optional<Assignment> after_blank(const Name& name) {
  Assignment found{.name = name.text, .sign = ' ', .rest = past_type_or_block(name.rest)};
  if (name.text.starts_with("--"))
    return name.gap == 1 && !name.rest.starts_with('-') ? std::optional(found) : std::nullopt;
  const bool shouts = !small_letters.occurs_in(name.text);
  const bool compound = name.text.find_first_of("_-") != std::string_view::npos;
  // `secret "tls" created` and "token 4f2a9c1e" give a name or an id.
  if (!shouts && !compound && (name.kind == NameKind::token || same_word(name.text, "secret"))) return {};
  const bool is_set = (compound || name.previous() == '.') &&
                      (ends_with_word(name.before, "env ") || ends_with_word(name.before, " set ") ||
                       ends_with_word(name.before, "setx "));
  found.loose = !is_set && !(starts_string(found.rest) && (shouts || compound || ends_with_word(name.before, "with ")));
  for (const std::string_view verb : {"is ", "is: ", "to "}) {
    if (found.rest.starts_with(verb)) found.rest.remove_prefix(verb.size());
  }
  return found.rest.starts_with('-') ? std::nullopt : std::optional(found);
}

// setPassword("value"), define('NAME', 'value') and getByLabel('Password').fill('value').
std::optional<Assignment> as_argument(const Name& name) {
  Assignment found{.name = name.text, .sign = ' '};
  if (name.rest.starts_with('(')) {
    const bool sets = name.text.starts_with("set") || name.text.starts_with("with") || same_word(name.text, "password");
    if (sets && name.closing + name.gap == 0) found.rest = name.rest.substr(1);
  } else if (name.closing > 0 && name.rest.starts_with(',')) {
    found.rest = without_blanks(name.rest.substr(1));
    found.loose = !name.text.starts_with("--") || found.rest.substr(0, 3).contains('-');
  } else if (const std::size_t open = name.rest.substr(0, 16).find('(');
             name.closing > 0 && open != std::string_view::npos) {
    const std::string_view call = name.rest.substr(0, open);
    if (call.ends_with(").fill") || call.ends_with(").type") || call.ends_with(").send_keys"))
      found.rest = name.rest.substr(open + 1);
  }
  return starts_string(found.rest) ? std::optional(found) : std::nullopt;
}

// Whether the name is itself given as something's name, as in `name: DB_PASSWORD`.
bool is_label(const Name& name) {
  static constexpr Alphabet joint = quotes.with("\\ :=>");
  std::string_view before = name.before;
  while (!before.empty() && name.before.size() - before.size() < 8 && joint(before.back())) before.remove_suffix(1);
  const std::string_view between = name.before.substr(before.size());
  if (between.empty() || (between == " " && !before.ends_with("--name"))) return false;
  return std::ranges::any_of(std::array{"name", "key", "id", "type", "variable", "field"},
                             [&](std::string_view label) { return ends_with_word(before, label); });
}

// `rest` starts with a word. The value that follows, if the word is one such as `value`.
std::optional<Assignment> value_member(const Name& name, std::string_view word, std::string_view rest) {
  const bool in_plist = word == "string" && name.rest.starts_with("</key>");
  if (!ends_with_word(word, "value") && word != "default" && !in_plist) return {};
  rest.remove_prefix(word.size());
  rest.remove_prefix(closing_marks.run(rest.substr(0, 4)).size());
  const std::string_view signed_rest = without_blanks(rest);
  const bool has_sign = signed_rest.substr(0, 1).find_first_of("=:>") == 0;
  if (!has_sign && word != "--value") return {};
  return Assignment{.name = name.text,
                    .sign = has_sign ? signed_rest.front() : ' ',
                    .labelled = true,
                    .rest = past_type_or_block(without_blanks(signed_rest.substr(has_sign ? 1 : 0)))};
}

std::optional<Assignment> value_after_label(const Name& name) {
  if (name.closing > 0 && name.rest.starts_with('>') &&
      name.before.substr(name.before.rfind('<') + 1).contains("name="))
    return Assignment{.name = name.text, .sign = '>', .loose = true, .rest = name.rest.substr(1)};
  for (std::size_t at = 0; at < std::min(name.rest.size(), pair_window);) {
    const std::string_view rest = name.rest.substr(at);
    const std::string_view word = base64url.run(rest.substr(0, 32));
    // The next entry begins.
    const bool names_another =
        (same_word(word, "name") || ends_with_word(word, "key")) && name.rest.substr(0, at).contains('\n');
    if (word == "-" || names_another || rest.starts_with('}') || rest.starts_with("/>") || rest.starts_with("><input"))
      break;
    if (auto found = value_member(name, word, rest)) return found;
    at += std::max<std::size_t>(word.size(), 1);
  }
  return {};
}

// `- value: …` before `name: NAME`, in one entry.
std::optional<Assignment> value_before_label(const Name& name, std::string_view text) {
  const std::string_view near = name.before.substr(name.before.size() - std::min(name.before.size(), pair_window));
  const std::size_t dash = near.rfind("- ");
  const std::size_t brace = near.rfind('{');
  const std::size_t start = std::max(dash + 1, brace + 1);
  if (start == 0) return {};
  std::string_view rest = text.substr(span_of(near, text).offset + start);
  rest.remove_prefix(std::min(rest.substr(0, 16).find_first_not_of(" \r\n\\\""), rest.size()));
  return value_member(name, base64url.run(rest.substr(0, 32)), rest);
}

std::optional<Assignment> read_assignment(const Name& name, std::string_view text) {
  if (const std::size_t size = name.rest.empty() ? 0 : sign_size(name); size > 0) return after_sign(name, size);
  if (is_label(name)) {
    if (auto found = value_after_label(name)) return found;
    return value_before_label(name, text);
  }
  if (name.rest.empty()) return {};
  return name.closing == 0 && name.gap > 0 ? after_blank(name) : as_argument(name);
}

}  // namespace

Span match_assignment(std::string_view text, std::size_t at) {
  constexpr std::size_t longest_half = 32;
  const std::size_t end = at + base64url.run(text.substr(at, longest_half)).size();
  const std::string_view after = text.substr(end);
  std::size_t start = at;
  while (start > 0 && at - start < longest_half && base64url(text[start - 1])) --start;
  if (start > 0 && text[start - 1] == '\\' && start < at) ++start;

  Name name{.text = text.substr(start, end - start), .before = text.substr(0, start)};
  name.before.remove_prefix(start - std::min(start, pair_window));
  // Code that assigns a bracket is common, and is told far quicker than a name is judged.
  const std::string_view sign = after.substr(0, after.starts_with(" = ") ? 3 : (after.starts_with(": ") ? 2 : 1));
  if (sign.size() < after.size() && (sign == "=" || sign.size() > 1)) {
    const char first = after[sign.size()];
    const bool as_in_shell =
        !small_letters(text[at]) || name.text.starts_with('-') || std::string_view("?&;").contains(name.previous());
    if (first == '{' || first == '[' || (first == '(' && !as_in_shell)) return {};
  }
  name.kind = classify_name(name.text);
  if (name.kind == NameKind::ordinary) return {};
  name.closing = closing_marks.run(after.substr(0, 4)).size();
  name.gap = blanks.run(after.substr(name.closing, longest_half)).size();
  name.rest = after.substr(name.closing + name.gap);
  std::optional<Assignment> assignment = read_assignment(name, text);
  if (!assignment) return {};
  assignment->kind = name.kind;
  return assigned_value(*assignment, text);
}

}  // namespace mcpgate::policy::secrets
