#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "mcp/json/document.hpp"
#include "policy/auto/analysis.hpp"
#include "policy/auto/session/fingerprint.hpp"
#include "policy/auto/settings.hpp"
#include "policy/decision.hpp"

namespace mcpgate::policy {

// What a session has done to the files on this machine: what it made, and whether the project's code is still the
// project's own. A call's harm counts once it is decided, since its result may never be seen; what it earns counts
// once it is known to run.
class Workbench {
 public:
  explicit Workbench(const Fingerprinter& fingerprinter) : fingerprinter_(fingerprinter) {}

  // `tool` ran on the host if `on_host`. A call that is denied leaves no trace.
  void note_call(std::string_view tool, bool on_host, json::Value arguments, const Analysis& analysis,
                 const AutoSettings& settings, const Place& place, Permission permission);
  void note_result(std::string_view tool, json::Value arguments, std::span<const std::string_view> texts, bool failed);
  void note_user_message();
  // Calls were made that it did not see.
  void note_lost();

  [[nodiscard]] Traces at(std::string_view path) const;
  // The outermost of the path and the folders above it that has one of these traces. Empty if none has.
  [[nodiscard]] std::string_view holder(std::string_view path, Traces wanted) const;

  // Why the project's code needs a person before it next runs: "the session ...". Empty if it does not.
  [[nodiscard]] std::string_view tampering() const { return tampering_; }
  [[nodiscard]] bool changed_packages() const { return changed_packages_; }
  // The tool whose result last held outside text. Empty if none did.
  [[nodiscard]] std::string_view outside_source() const { return outside_source_; }
  // Whether outside text named this command before the session had run it.
  [[nodiscard]] bool was_told(std::string_view invoked) const;

  template <typename Archive>
  void pass_through(Archive& archive) {
    archive(paths_, commands_, tampering_, outside_source_, outside_reviewed_, changed_packages_, full_);
  }

 private:
  enum class Standing : std::uint8_t { told, familiar };
  // What a call earns by running.
  struct Awaited {
    std::vector<std::pair<Fingerprint, Traces>> traces;
    std::vector<Fingerprint> commands;
    std::uint64_t approves = 0;  // the state of the code that a person was asked about
    bool installs = false;
    bool outside = false;
  };

  [[nodiscard]] Fingerprint of_path(std::string_view path) const;
  [[nodiscard]] Fingerprint of_call(std::string_view tool, json::Value arguments) const;
  void note_harm(std::string_view tool, const Footprint& footprint);
  void note_outside(std::string_view tool);
  void tamper(std::string why);
  void mark(Fingerprint path, Traces added);
  void grant(const Awaited& earned, bool succeeded);
  void note_commands_in(std::string_view text);

  const Fingerprinter& fingerprinter_;
  std::shared_ptr<const Packs> packs_;
  boost::unordered_flat_map<Fingerprint, Traces> paths_;
  boost::unordered_flat_map<Fingerprint, Standing> commands_;
  boost::unordered_flat_map<Fingerprint, Awaited> awaited_;
  std::string tampering_;
  std::string outside_source_;
  std::uint64_t state_ = 1;        // grows with each tampering
  bool outside_reviewed_ = false;  // a person has approved a run since outside text last came
  bool changed_packages_ = false;
  bool full_ = false;  // a trace that limits what may be deleted did not fit
};

// Why this call leaves the project's code in need of a person, after what `outside_source` brought. Empty if it does
// not.
std::string tampering_by(const Footprint& footprint, std::string_view outside_source);

}  // namespace mcpgate::policy
