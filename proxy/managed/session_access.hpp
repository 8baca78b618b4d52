#pragma once

#include "proxy/managed/approver_view.hpp"
#include "proxy/managed/request.hpp"
#include "proxy/managed/routes.hpp"

// Finding sessions, who may use them, and how they are shown.
namespace mcpgate::managed {

// The row that makes creation idempotent: from a principal and its host's own id, to the session's.
inline constexpr const char* external_ids_table = "session_external_ids";
std::string external_key(const sessions::SessionRecord& record);

struct FoundSession {
  sessions::SessionRecord record;
  // A connection session has no row. Its record is made from its first event.
  bool connection = false;
  std::shared_ptr<ApproverView> view;  // unless the reader may see all of it
};

// Whoever asks.
Task<Checked<FoundSession>> look_up_session(const Context& context, std::string id);
// From the event that opened it. A deleted one is a 404.
Task<Checked<FoundSession>> session_opened_by(const Context& context, const store::Event& opening);

[[nodiscard]] bool is_own(const Context& context, const sessions::SessionRecord& record);
// The session in the path. Another host's looks like none.
Task<Checked<FoundSession>> find_readable_session(const Context& context);
Task<Checked<FoundSession>> find_own_session(const Context& context);
// Likewise, but only an API session.
enum class Archived : std::uint8_t { refused, accepted };
Task<Checked<std::shared_ptr<sessions::ApiSession>>> load_own_session(const Context& context,
                                                                      sessions::ApiSessions& api_sessions,
                                                                      Archived archived = Archived::refused);
Answer session_error(const sessions::SessionError& error);

//  A status is as of the last flush of the journal.
Task<Checked<std::string>> status_of(const Context& context, SessionParts& parts, const FoundSession& session);
std::string shown_session(const FoundSession& session, std::string_view status);
Task<Answer> answer_with_session(const Context& context, SessionParts& parts, FoundSession session);

// Archives the API sessions that the principal made or owns, running or not. Gives how many.
Task<Checked<std::int64_t>> archive_sessions_of(const Context& context, SessionParts& parts, std::string principal);

// Ends the session's asks and the calls that its host has not reported on.
Task<> close_open_calls(SessionParts& parts, std::string session_id, asks::Closure closure);

}  // namespace mcpgate::managed
