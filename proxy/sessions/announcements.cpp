#include "proxy/sessions/announcements.hpp"

#include <algorithm>

#include "proxy/sessions/api_sessions.hpp"

namespace mcpgate::sessions {

void Announcements::add(const std::string& principal, std::string tool_use_id, std::shared_ptr<ApiSession> session,
                        transport::Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  std::list<Announcement>& own = by_principal_[principal];
  own.remove_if(
      [&](const Announcement& earlier) { return earlier.expires <= now || earlier.tool_use_id == tool_use_id; });
  if (own.size() == most_per_principal) own.pop_back();
  own.push_front({std::move(tool_use_id), std::move(session), now + lifetime});
}

std::shared_ptr<ApiSession> Announcements::take(const std::string& principal, std::string_view tool_use_id,
                                                transport::Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  const auto own = by_principal_.find(principal);
  if (own == by_principal_.end()) return nullptr;
  const auto found = std::ranges::find(own->second, tool_use_id, &Announcement::tool_use_id);
  if (found == own->second.end()) return nullptr;
  const Announcement taken = std::move(*found);
  own->second.erase(found);
  if (own->second.empty()) by_principal_.erase(own);
  return now < taken.expires && taken.session->record()->archived_at.empty() ? taken.session : nullptr;
}

void Announcements::forget(const std::function<bool(std::string_view session_id)>& selected) {
  const std::lock_guard lock(mutex_);
  for (auto& [principal, own] : by_principal_)
    own.remove_if([&](const Announcement& announcement) { return selected(announcement.session->id()); });
}

}  // namespace mcpgate::sessions
