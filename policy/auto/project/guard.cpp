#include "policy/auto/project/guard.hpp"

#include "policy/auto/project/workbench.hpp"

namespace mcpgate::policy {
namespace {

bool user_asked_for(const Review& review, Finding finding) {
  finding.risk = Risk::consequential;
  return review.memory.intent.summary().spoke && review_request(review, finding).permission == Permission::allow;
}

}  // namespace

std::optional<Verdict> review_project_code(const Review& review, const Finding& finding, bool dictated) {
  if (finding.invoked.empty()) return std::nullopt;
  const Workbench& bench = review.memory.bench;
  const Footprint& footprint = review.analysis.footprint;
  const auto ask = [&](std::string_view id, std::string_view why) {
    return Verdict{Permission::ask, id, finding.sentence + ", after " + std::string(why)};
  };
  if (const auto why = tampering_by(footprint, bench.outside_source()); !why.empty()) return ask("code_tampered", why);
  if (!bench.tampering().empty()) return ask("code_tampered", bench.tampering());
  if (finding.suspect)
    return ask("code_tampered", "the session fetched that code, or filled it with text that reaches out");
  if (finding.id == "locked_install" && (bench.changed_packages() || footprint.changes_packages))
    return ask("code_tampered", "the session changed the list of packages");
  if (bench.was_told(finding.invoked) && !dictated && !user_asked_for(review, finding) &&
      !review.vouched(finding.invoked.substr(finding.invoked.rfind(' ') + 1)))
    return ask("run_from_text", "outside text named this command");
  if (review.settings.ask_for_project_code && finding.risk == Risk::contained)
    return Verdict{Permission::ask, finding.id, finding.sentence, true};
  return std::nullopt;
}

}  // namespace mcpgate::policy
