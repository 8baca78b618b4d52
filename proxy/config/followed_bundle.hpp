#pragma once

#include "proxy/config/bundle.hpp"
#include "proxy/config/config.hpp"
#include "transport/wakeup.hpp"

namespace mcpgate::config {

// An entry of `rule_files` that names a URL, with the bundle that is in force from there.
struct FollowedBundle {
  Receiver receiver;
  std::string public_key;
  Seconds refresh{300};
  std::filesystem::path copy;  // the last good one, in the data folder
  std::shared_ptr<const Bundle> bundle;

  // The same for two entries if one's bundle may stand in for the other's.
  [[nodiscard]] std::string identity() const;
  // Without the query or a password.
  [[nodiscard]] std::string shown_url() const;

  using Opened = std::expected<std::shared_ptr<const Bundle>, std::string>;
  [[nodiscard]] transport::Task<> download(std::expected<std::string, std::string>& text,
                                           transport::Cancellation* cancellation) const;
  // Gives `bundle` itself if the text is the same, and refuses any that may not follow it.
  [[nodiscard]] Opened successor(std::string text) const;
  // From the copy, or else from the URL. Blocks.
  [[nodiscard]] Opened first(bool may_fetch) const;
};

// What the files on this machine say, to which the bundles are added.
struct LocalRules {
  std::vector<policy::ParsedRules> sets;
  std::string stored_form;
};

// Sets the policy's rules, the stored form and the digest from `local_rules` and `bundles`.
void combine_rules(Config& config);

}  // namespace mcpgate::config
