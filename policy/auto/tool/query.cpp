#include "policy/auto/tool/query.hpp"

#include <algorithm>
#include <cctype>

#include "policy/auto/path_text.hpp"
#include "policy/auto/sql/sql.hpp"
#include "policy/auto/words/lexicon.hpp"
#include "policy/auto/words/word_lists.hpp"

namespace mcpgate::policy {
namespace {

using text::listed;

bool is_name_byte(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

// Past the string that starts at `at`, or std::string_view::npos.
std::size_t string_end(std::string_view text, std::size_t at) {
  const std::string_view quote = text.substr(at).starts_with(R"(""")") ? R"(""")" : "\"";
  for (at += quote.size(); at < text.size(); ++at) {
    if (text.substr(at).starts_with(quote)) return at + quote.size();
    if (text[at] == '\\' && (quote.size() == 1 || text.substr(at + 1).starts_with(quote))) at += quote.size();
  }
  return std::string_view::npos;
}

struct Operations {
  bool clear = true;
  bool any = false;
  bool mutates = false;
};

Operations read_operations(std::string_view text) {
  Operations found;
  std::ptrdiff_t depth = 0;
  bool between = true;
  for (std::size_t at = 0; at < text.size() && found.clear;) {
    const char c = text[at];
    auto end = at + 1;
    if (c == '#') {
      end = std::min(text.find_first_of("\r\n", at), text.size());
    } else if (c == '"') {
      end = string_end(text, at);
    } else if (is_name_byte(c)) {
      while (end < text.size() && is_name_byte(text[end])) ++end;
      const auto word = text.substr(at, end - at);
      found.mutates = found.mutates || (depth == 0 && word == "mutation");
      found.clear = !between || among<"graphql_operations">(word);
      between = false;
    } else if (c == '{' || c == '(') {
      ++depth;
      found.any = true;
      between = false;
    } else if (c == '}' || c == ')') {
      between = --depth == 0 && c == '}';
    }
    found.clear = found.clear && end != std::string_view::npos && depth >= 0;
    at = end;
  }
  found.clear = found.clear && found.any && depth == 0;
  return found;
}

bool reads_as_sql(const std::vector<std::string>& words) {
  if (words.size() < 2) return false;
  const auto has = [&](std::string_view word) { return std::ranges::count(words, word) > 0; };
  if (among<"sql_defining_verbs">(words[0])) return among<"sql_objects">(words[1]);
  return (words[0] == "delete" && words[1] == "from") || (words[0] == "insert" && words[1] == "into") ||
         (words[0] == "update" && has("set")) || words[0] == "select" || (words[0] == "with" && has("select"));
}

}  // namespace

void analyse_graphql(std::string_view document, Analysis& analysis) {
  const auto found = read_operations(document);
  if (found.mutates) {
    // A mutation's name is the server's own, so it may do anything.
    analysis.effects |= Effect::write;
    analysis.effects_known = false;
    analysis.findings.push_back({"graphql_mutation", Risk::unknown, Effect::write, "runs a GraphQL mutation"});
  } else if (found.clear) {
    analysis.effects |= Effect::read;
    analysis.findings.push_back({"read_only", Risk::harmless, Effect::read, "runs a GraphQL query that only reads"});
  } else {
    analysis.effects_known = false;
    analysis.findings.push_back({"graphql_unparsed", Risk::unparsed, {}, "holds GraphQL that could not be parsed"});
  }
}

void analyse_query(std::string_view query, bool on_database, Analysis& analysis) {
  const auto words = split_name(text::lower(query));
  if (query.contains('{') && read_operations(query).mutates) return analyse_graphql(query, analysis);
  if (reads_as_sql(words)) return analyse_sql(query, analysis);
  const auto change = std::ranges::find_if(words, [](const auto& word) { return among<"changing_query_words">(word); });
  if ((!on_database && !query.contains(';')) || change == words.end()) return;
  analysis.effects_known = false;
  analysis.findings.push_back({"query_change", Risk::unknown, Effect::write,
                               "runs a query with the word " + *change + ", which may change data"});
}

}  // namespace mcpgate::policy
