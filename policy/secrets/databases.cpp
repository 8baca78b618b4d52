#include "policy/secrets/databases.hpp"

#include <span>

#include "policy/auto/path_text.hpp"
#include "policy/secrets/names.hpp"

namespace mcpgate::policy::secrets {
namespace {

constexpr std::size_t longest_clause = 256;
constexpr Alphabet sql_spacing{" \t\r\n"};
constexpr Alphabet between_rows = sql_spacing.with(",");
constexpr Alphabet plugin_name = identifier.with("'");
constexpr Alphabet bare_password = identifier.with("#$-!*%^+");
constexpr Alphabet address_part = hex_digits.with(":");

void skip_spacing(std::string_view& sql) { sql.remove_prefix(sql_spacing.run(sql).size()); }

bool take_keyword(std::string_view& sql, std::string_view keyword) {
  skip_spacing(sql);
  if (!same_word(identifier.run(sql.substr(0, keyword.size() + 1)), keyword)) return false;
  sql.remove_prefix(keyword.size());
  return true;
}

// The inside of the quoted string that `sql` starts with, in which a doubled quote stands for one.
std::string_view string_body(std::string_view sql) {
  if (sql.starts_with("\\\"")) return sql.substr(2, sql.find("\\\"", 2) - 2);
  if (!sql.starts_with('\'') && !sql.starts_with('"')) return {};
  std::size_t end = 1;
  for (; end < sql.size(); ++end) {
    const bool doubled = sql[end] == sql[0] && sql.substr(end + 1).starts_with(sql[0]);
    if (sql[end] == sql[0] && !doubled) break;
    if (doubled || sql[end] == '\\') ++end;
  }
  return sql.substr(1, end - 1);
}

Span unless_placeholder(std::string_view value, std::string_view text) {
  return is_placeholder(value) || is_computed(value) ? Span{} : span_of(value, text);
}

// `sql` starts inside a row's bracket, and is left after the row.
void read_row(std::string_view& sql, std::span<const NameKind> columns, std::string_view text,
              std::vector<Span>& found) {
  std::size_t column = 0;
  std::size_t strings = 0;
  for (int depth = 1; depth > 0 && !sql.empty() && sql.front() != ';';) {
    std::size_t size = 1;
    if (sql.front() == '\'' || sql.front() == '"') {
      const std::string_view value = string_body(sql);
      // In crypt('secret', gen_salt('bf')) it is the first string.
      if (strings++ == 0 && column < columns.size() && is_secret_value(columns[column], value))
        found.push_back(span_of(value, text));
      size = std::min(value.size() + 2, sql.size());
    } else if (sql.front() == ',' && depth == 1) {
      ++column;
      strings = 0;
    } else if (sql.front() == '(' || sql.front() == ')') {
      depth += sql.front() == '(' ? 1 : -1;
    } else if (starts_with_word(sql, "insert ")) {
      sql = {};
      return;
    }
    sql.remove_prefix(size);
  }
}

}  // namespace

Span match_identified_by(std::string_view text, std::size_t at) {
  std::string_view sql = text.substr(at, longest_clause);
  take_keyword(sql, "identified");
  if (take_keyword(sql, "with") || take_keyword(sql, "via")) {
    skip_spacing(sql);
    sql.remove_prefix(plugin_name.run(sql).size());
    if (!take_keyword(sql, "by") && !take_keyword(sql, "as")) return {};
  } else if (!take_keyword(sql, "by")) {
    return {};
  }
  take_keyword(sql, "password");
  skip_spacing(sql);
  // Prose has "identified by" too: a file is identified by "name".
  const std::string_view before = text.substr(at - std::min<std::size_t>(at, 96), std::min<std::size_t>(at, 96));
  const std::string lowered = lower(before);
  const bool in_statement =
      text[at] == 'I' || lowered.contains("create ") || lowered.contains("alter ") || lowered.contains("grant ");
  if (!in_statement) return {};
  if (const std::string_view quoted = string_body(sql); !quoted.empty()) return unless_placeholder(quoted, text);
  const std::string_view word = bare_password.run(sql);
  return same_word(word, "random") || (text[at + 1] != 'D' && letters.covers(word)) ? Span{}
                                                                                    : unless_placeholder(word, text);
}

Span match_password_for(std::string_view text, std::size_t at) {
  std::string_view sql = text.substr(at, longest_clause);
  sql.remove_prefix(std::min(sql.find_first_of("=;\n"), sql.size()));
  if (!sql.starts_with('=')) return {};
  sql.remove_prefix(1);
  skip_spacing(sql);
  return unless_placeholder(string_body(sql), text);
}

Span match_go_address(std::string_view text, std::size_t at) {
  static constexpr Alphabet ends{" \t\r\n\"'`("};
  std::size_t start = at;
  while (start > 0 && at - start < longest_clause && !ends(text[start - 1])) --start;
  std::string_view login = text.substr(start, at - start);
  if (login.contains("://")) login.remove_prefix(login.find("://") + 3);
  return login.contains(':') ? unless_placeholder(login.substr(login.find(':') + 1), text) : Span{};
}

Span match_oracle_address(std::string_view text, std::size_t at) {
  static constexpr Alphabet word = Alphabet(" \t\r\n\"'@").complement();
  const std::string_view login = word.run(text.substr(at, longest_clause));
  if (!login.contains('/') || !text.substr(at + login.size()).starts_with('@')) return {};
  return unless_placeholder(login.substr(login.find('/') + 1), text);
}

Span match_pgpass(std::string_view text, std::size_t at) {
  static constexpr Alphabet field = dotted.with("*");
  static constexpr Alphabet word = Alphabet(" \t\r\n\"'").complement();
  std::string_view rest = text.substr(at + 1, longest_clause);
  for (int count = 0; count < 3; ++count) {
    const std::size_t size = field.run(rest).size();
    if (size == 0 || !rest.substr(size).starts_with(':') || (count == 1 && digits.covers(rest.substr(0, size))))
      return {};
    rest.remove_prefix(size + 1);
  }
  // An IPv6 address may have a group "5432" too.
  const std::string_view value = word.run(rest);
  return address_part.covers(value) && value.find(':') <= 4 ? Span{} : unless_placeholder(value, text);
}

std::vector<Span> match_insert(std::string_view text, std::size_t at) {
  constexpr std::size_t longest_head = 1024;
  static constexpr Alphabet table = dotted.with(" \t\r\n\"`[]\\");
  static constexpr Alphabet names = table.with(",");
  std::string_view sql = text.substr(at);
  sql.remove_prefix(table.run(sql.substr(0, 96)).size());
  if (!sql.starts_with('(')) return {};
  const std::string_view list = names.run(sql.substr(1, longest_head));
  std::vector<NameKind> columns;
  for (const std::string_view name : text::split(list, ", \t\r\n\"`[]\\")) columns.push_back(classify_name(name));
  sql.remove_prefix(std::min(list.size() + 2, sql.size()));
  const bool telling = std::ranges::any_of(columns, [](NameKind kind) { return kind != NameKind::ordinary; });
  if (!telling || !take_keyword(sql, "values")) return {};
  std::vector<Span> found;
  for (skip_spacing(sql); sql.starts_with('('); sql.remove_prefix(between_rows.run(sql).size())) {
    sql.remove_prefix(1);
    read_row(sql, columns, text, found);
  }
  return found;
}

}  // namespace mcpgate::policy::secrets
