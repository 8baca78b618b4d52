#pragma once

#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "proxy/asks/ask.hpp"

namespace mcpgate::asks {

// The asks in memory, by each way in which they are looked for.
class AskIndex {
 public:
  using BySeq = std::map<store::Seq, std::shared_ptr<Ask>>;

  void add(const std::shared_ptr<Ask>& ask);
  // The only way in which an indexed ask changes its stage. A gone one is dropped.
  void set_stage(const std::shared_ptr<Ask>& ask, Ask::Stage stage);

  [[nodiscard]] std::shared_ptr<Ask> by_nonce(const std::string& nonce) const;
  [[nodiscard]] std::vector<std::shared_ptr<Ask>> by_fingerprint(const std::string& fingerprint) const;
  [[nodiscard]] const BySeq& open() const { return open_; }
  // Those that may still run.
  [[nodiscard]] const BySeq& of_session(const std::string& session_id) const;
  [[nodiscard]] std::size_t unanswered_count(const std::string& principal) const;

  template <typename Predicate>
  [[nodiscard]] std::vector<std::shared_ptr<Ask>> select(Predicate wanted) const {
    std::vector<std::shared_ptr<Ask>> found;
    for (const auto& [nonce, ask] : by_nonce_) {
      if (wanted(*ask)) found.push_back(ask);
    }
    return found;
  }

 private:
  void enter_state(const std::shared_ptr<Ask>& ask);
  void leave_state(const Ask& ask);

  std::unordered_map<std::string, std::shared_ptr<Ask>> by_nonce_;
  std::multimap<std::string, std::shared_ptr<Ask>> by_fingerprint_;
  BySeq open_;
  std::unordered_map<std::string, BySeq> by_session_;
  std::unordered_map<std::string, std::size_t> unanswered_;
};

}  // namespace mcpgate::asks
