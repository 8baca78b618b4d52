#pragma once

#include <memory>
#include <set>
#include <string>

#include "proxy/managed/request.hpp"

namespace mcpgate::managed {

// What someone sees of a session only because one of its asks is theirs to answer: those asks with what became of
// them, the session's status, and what came before the latest of them. Asks and servers that name other approvers
// are left out.
class ApproverView {
 public:
  // Null unless one of the session's latest asks is theirs, and recent enough to be open or uncollected. The context
  // must outlive the view.
  static Task<Checked<std::shared_ptr<ApproverView>>> of(const Context& context, std::string session_id);
  explicit ApproverView(const Context& context) : context_(context) {}

  // It learns of new asks as it is shown them.
  bool shows(const store::Event& stored);

 private:
  [[nodiscard]] bool is_for_others(std::string_view server, std::string_view caller) const;

  const Context& context_;
  std::set<std::string, std::less<>> own_asks_;
  std::set<std::string, std::less<>> other_asks_;
  store::Seq latest_own_ask_ = 0;
  store::Time latest_own_ask_time_;
  store::Seq known_from_ = 0;  // of earlier calls it is not known whose asks they were
};

}  // namespace mcpgate::managed
