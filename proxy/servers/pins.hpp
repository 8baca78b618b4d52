#pragma once

#include <atomic>
#include <expected>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "proxy/events/shapes.hpp"
#include "proxy/servers/catalog.hpp"
#include "proxy/servers/sightings.hpp"
#include "proxy/servers/variant.hpp"
#include "proxy/store/store.hpp"
#include "transport/loop_bound.hpp"

namespace mcpgate::servers {

// One tool against its pin. The name is empty for the server's instructions.
struct PinReport {
  std::string name;
  std::string_view status;  // accepted, reworded, changed, added, removed or withheld
  std::string pinned;       // JSON, or empty
  std::string current;
  std::string digest;
  std::string reason;
  std::string slot;  // which of the tool's pins
};

// A definition or instructions, as they may be stored or shown to people.
std::string masked_definition(std::string_view json, const policy::SecretScanner& secrets);

// One server's tools and instructions as they were first listed or last accepted. It belongs to the home loop.
class Pins {
 public:
  // `version` rises with each acceptance, which outdates the catalogs made before it.
  Pins(store::Store& store, std::string server, std::atomic<std::uint64_t>& version)
      : store_(store), server_(std::move(server)), sightings_(store, server_), version_(version) {}

  // A row's key is the server's name, a line feed and the slot: the tool's name, and for a variant its suffix.
  static constexpr std::string_view table = "pins";
  // True if hosts are now to be shown something else.
  bool follow(const std::string& name, const std::optional<store::Row>& row, fleet::Source source);
  Sightings& sightings() { return sightings_; }

  [[nodiscard]] bool taken() const { return instructions_.has_value(); }

  // The circumstances of one listing.
  struct Sight {
    Variant variant;
    std::string instructions;
    bool enforced = true;  // false for a server with "pin": false, whose every change is accepted
    bool first = false;    // it belongs to the server's first survey, all of which is accepted
  };
  // Pins what has no pin yet and records what differs from its pin. It gives nothing if a pin cannot be stored.
  transport::Task<std::shared_ptr<const Catalog>> review(std::shared_ptr<const Listing> listing, Sight sight,
                                                         const policy::SecretScanner& secrets);
  // The JSON to show for what the server says now; both may be empty.
  [[nodiscard]] std::string instructions_for(std::string_view current, bool enforced) const;

  // From the names of all tools that the server has. True if one has gone.
  bool note_removals(const std::set<std::string>& listed);
  [[nodiscard]] std::vector<PinReport> report() const;
  // Accepts one tool, or all. A digest, if given, must be that of the definition being accepted. The error is
  // empty if the store failed.
  transport::Task<std::expected<std::vector<std::string>, std::string>> accept(events::Author admin,
                                                                               std::optional<std::string> tool,
                                                                               std::string digest,
                                                                               const policy::SecretScanner& secrets);

 private:
  struct Pin {
    json::Document definition;
    std::string digest;
    bool accepted = true;
    std::shared_ptr<const ServedTool> compiled;  // once needed
    ListedTool latest;                           // what the server last listed under this name
    bool reworded = false;                       // `latest` differs, but only in wording
  };

  static bool compile(Pin& pin);
  static Pin pin_of(const ListedTool& listed, bool accepted);
  [[nodiscard]] PinReport report_on(const std::string& slot, const Pin& pin) const;
  [[nodiscard]] store::Change row_change(std::string_view name, std::string_view json, std::string_view digest,
                                         bool accepted, const policy::SecretScanner& secrets) const;
  [[nodiscard]] store::NewEvent pin_event(std::string_view type, const events::Author& author,
                                          std::string_view details) const;
  void adopt(const std::string& name, const std::optional<store::Row>& row);
  void review_instructions(const std::string& current, const policy::SecretScanner& secrets);
  // A listed tool and the pin that it is judged by, which may not exist yet.
  struct Placed {
    std::string slot;
    ListedTool listed;  // the pinned definition, if the listed one means the same
  };
  Placed place(const ListedTool& listed, const Sight& sight);
  std::optional<Catalog::Entry> entry_for(const Placed& placed, Variant variant, const policy::SecretScanner& secrets);
  [[nodiscard]] std::vector<PinReport> reports_on(const std::string& tool) const;
  transport::Task<store::Receipt::Status> pin_new_tools(const Listing& listing, const Sight& sight,
                                                        const policy::SecretScanner& secrets);
  void note_latest(Pin& pin, const Placed& placed, const policy::SecretScanner& secrets);
  // The turn lasts as long as the handle.
  transport::Task<std::shared_ptr<void>> wait_for_turn();

  store::Store& store_;
  std::string server_;
  Sightings sightings_;
  bool enforced_ = true;
  std::map<std::string, Pin> pins_;  // by slot
  std::optional<std::string> instructions_;
  std::string instructions_digest_;
  std::optional<std::string> latest_instructions_;
  std::shared_ptr<const Listing> latest_listing_;
  std::set<std::string> reported_;
  std::atomic<std::uint64_t>& version_;
  bool writing_ = false;
  transport::Wakeup written_;
};

// A server's pins outlive a change of its settings, and serve all of its accounts.
struct SharedPins {
  SharedPins(transport::Loop& home, store::Store& store, std::string server)
      : pins(home, store, std::move(server), version) {}

  std::atomic<std::uint64_t> version = 1;
  transport::LoopBound<Pins> pins;
};

}  // namespace mcpgate::servers
