#pragma once

#include <expected>
#include <optional>

#include "proxy/events/shapes.hpp"
#include "proxy/store/store.hpp"
#include "proxy/upstream/permit.hpp"

// What the gateway writes into its log: the shapes of the events (shapes.hpp), what they keep of inputs and results
// (stored_payload.hpp), and the Journal, through which calls are recorded before they run.
namespace mcpgate::events {

struct Permitted {
  upstream::Permit permit;
  Use use;
};

// Writes calls to the log, and is the only maker of permits. Any loop may use it.
class Journal {
 public:
  explicit Journal(store::Store& store) : store_(store) {}

  // The commit has the call's event, and any rows that go with it. Nothing if the store cannot be written, or the
  // commit's gate refuses.
  transport::Task<std::optional<Permitted>> record_allow(store::Commit commit, upstream::Permit::Terms terms);
  transport::Task<std::optional<Use>> record_deny(store::NewEvent tool_use);
  // `changes` make the commit conflict unless the approval is unspent.
  transport::Task<std::expected<Permitted, store::Receipt::Status>> spend_approval(Use ask, store::NewEvent dispatched,
                                                                                   std::vector<store::Change> changes,
                                                                                   upstream::Permit::Terms terms);

  // Does not wait for the disk.
  void append(store::NewEvent event);
  transport::Task<bool> record(store::NewEvent event);
  transport::Task<bool> record(std::vector<store::NewEvent> events);
  // Returns when readers can see all that was appended before, unless the store is failing.
  transport::Task<> flush();

  // Gives a result to every call that a gateway which is gone, or a failed commit, left without one. Throws if the
  // store fails.
  transport::Task<> close_interrupted_calls(const policy::SecretScanner& secrets);

 private:
  transport::Task<std::optional<Use>> write_use(store::Commit commit);
  store::Store& store_;
};

store::Commit commit_of(store::NewEvent event);

}  // namespace mcpgate::events
