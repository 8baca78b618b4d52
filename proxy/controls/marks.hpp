#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "policy/marks.hpp"
#include "proxy/config/config.hpp"
#include "proxy/events/shapes.hpp"
#include "proxy/store/store.hpp"

namespace mcpgate::controls {

// Whose marks a call has: its API session's, or else its principal's.
struct Conversation {
  std::string_view principal;
  std::string_view session_id;
  // The session's host also has requests that it cannot announce, such as resource reads, which mark the principal.
  bool has_principals_marks = false;
};

// The marks that rules have set, each a row of the store. A gateway on its own keeps those that it has read, and a
// replica reads them for each call, since another may have set one a moment ago. Any loop may use it.
class Marks {
 public:
  explicit Marks(store::Store& store) : store_(store) {}

  store::Read<std::vector<policy::Mark>> of(Conversation conversation, const config::Config& config);

  // Setting takes two steps: these changes are committed, and then `note` is told. A `use` without a seq is the first
  // event of that commit.
  static void add_changes(store::Commit& commit, Conversation conversation, std::span<const policy::NewMark> marks,
                          const events::Use& use);
  void note(Conversation conversation, std::span<const policy::NewMark> marks, const events::Use& use);
  // Both, in a commit of their own. False if the store is failing.
  transport::Task<bool> set(Conversation conversation, std::span<const policy::NewMark> marks, const events::Use& use);

  // For the commit that deletes a session.
  static void add_removal(store::Commit& commit, std::string_view session_id, const config::Config& config);

  // An empty part matches anything.
  struct Filter {
    std::string principal;
    std::string session_id;
    std::string mark;
  };
  // Those in force as the API shows them, by a key that orders them.
  store::Read<std::map<std::string, std::string>> list(Filter filter, const config::Config& config);
  // Without a session, only the principal's own. Gives how many.
  store::Read<std::size_t> clear(events::Author author, Filter filter, const config::Config& config);

 private:
  using Known = std::vector<std::optional<policy::Mark>>;

  std::optional<Known> remembered(std::span<const std::string> keys, std::uint64_t& changes);
  store::Read<Known> read(std::vector<std::string> keys, std::uint64_t changes_before);
  void make_room();

  store::Store& store_;
  std::mutex mutex_;
  std::unordered_map<std::string, std::optional<policy::Mark>> known_;
  std::uint64_t changes_ = 0;  // so that a slow read does not undo a later change
};

}  // namespace mcpgate::controls
