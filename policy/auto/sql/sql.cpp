#include "policy/auto/sql/sql.hpp"

#include <algorithm>

#include "policy/auto/path_text.hpp"
#include "policy/auto/sql/statement.hpp"

namespace mcpgate::policy {
namespace {

using sql::max_findings;

constexpr std::size_t max_bytes = 1024 * 1024;
constexpr std::int64_t steps_per_byte = 4;  // in each dialect

Finding unparsed(std::string sentence) { return {"sql_unparsed", Risk::unparsed, {}, std::move(sentence)}; }

// BEGIN, and the COMMIT or ROLLBACK that ends a transaction begun in the same text.
bool only_frames(sql::Tokens statement, bool& begun) {
  const auto all_in = [&](std::string_view list) {
    return std::ranges::all_of(statement, [&](const sql::Token& token) { return text::listed(list, token.word()); });
  };
  if (!begun) return begun = all_in("begin start transaction read only");
  begun = !all_in("commit rollback end transaction");
  return !begun;
}

std::vector<Finding> findings_of(sql::Tokens tokens) {
  std::vector<Finding> findings;
  bool begun = false;
  while (!tokens.empty() && findings.size() < max_findings) {
    const sql::Tokens statement(tokens.begin(),
                                std::ranges::find_if(tokens, [](const sql::Token& token) { return token.is(';'); }));
    tokens = tokens.subspan(std::min(statement.size() + 1, tokens.size()));
    if (!statement.empty() && !only_frames(statement, begun)) sql::analyse_statement(statement, findings);
  }
  if (findings.size() >= max_findings) findings.push_back(unparsed("holds more SQL changes than auto reads"));
  if (begun) findings.push_back({"sql_change", Risk::unknown, Effect::write, "leaves a transaction open"});
  return findings;
}

Risk worst_of(const std::vector<Finding>& findings) {
  return findings.empty() ? Risk::harmless : std::ranges::max(findings, {}, &Finding::risk).risk;
}

std::vector<Finding> read_in_every_dialect(std::string_view original, mcp::WorkBudget& budget) {
  if (original.size() > max_bytes) return {unparsed("holds more SQL than auto reads")};
  const auto text = text::lower(original);
  std::vector<Finding> worst;
  bool finished = false;
  bool plain_read = false;
  bool doubtful = original.contains('\0');
  std::size_t most = 0;
  for (const auto dialect : sql::dialects_to_try(text)) {
    if (!budget.charge((std::ssize(text) + 20) * steps_per_byte)) return {unparsed("holds more SQL than auto reads")};
    const auto lexed = sql::lex(text, original, dialect);
    auto findings = findings_of(lexed.tokens);
    // A server that cannot finish reading a statement runs at most those before it.
    if (!lexed.finished) std::erase_if(findings, [](const Finding& finding) { return finding.risk == Risk::unparsed; });
    finished = finished || (lexed.finished && !lexed.tokens.empty());
    plain_read = plain_read || (lexed.finished && findings.empty());
    doubtful = doubtful || (lexed.finished && lexed.doubtful);
    most = std::max(most, findings.size());
    if (worst_of(findings) > worst_of(worst)) worst = std::move(findings);
  }
  if (plain_read && !worst.empty()) {
    return {{"sql_ambiguous", Risk::unparsed, worst[0].effects,
             "holds SQL that only reads in some dialects, but not in all"}};
  }
  if (doubtful || most > worst.size()) worst.push_back(unparsed("holds SQL that servers would read differently"));
  if (!finished) worst.push_back(unparsed("holds SQL that is empty, or has an unclosed quote or comment"));
  return worst;
}

}  // namespace

void analyse_sql(std::string_view sql, Analysis& analysis) {
  const SpareBudget spare(analysis, sql.size());
  auto findings = read_in_every_dialect(sql, *analysis.budget);
  if (findings.empty()) findings.push_back({"read_only", Risk::harmless, Effect::read, "runs SQL that only reads"});
  for (auto& finding : findings) {
    analysis.effects |= finding.effects;
    if (finding.risk == Risk::unparsed || finding.effects.any_of(Effect::execute)) analysis.effects_known = false;
    for (const auto& subject : finding.subjects)
      analysis.targets.push_back({Target::Kind::name, subject, finding.effects});
    analysis.findings.push_back(std::move(finding));
  }
}

}  // namespace mcpgate::policy
