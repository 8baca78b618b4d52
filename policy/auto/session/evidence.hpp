#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "policy/auto/session/fingerprint.hpp"
#include "policy/auto/session/intent.hpp"
#include "policy/auto/words/lexicon.hpp"

namespace mcpgate::policy {

// Where results have shown one thing.
struct Sighting {
  Acts urged = 0;  // what the text around it calls for
  bool field : 1 = false;
  bool singled_out : 1 = false;  // a field of a record that the user described
  bool unrivalled : 1 = false;   // a field, and not of one record in a list from which the user described another
  bool in_text : 1 = false;
  bool address : 1 = false;  // or else, if it is no field, a mere word or pair of words
  // The requests whose words described its record, and those that did so with their object or goal.
  ActGroups described = 0;
  ActGroups picked = 0;
  std::uint8_t tool = 0;  // whose result had it in text
};

// What the session's results held. The older half is dropped when it is full.
class Evidence {
 public:
  [[nodiscard]] Sighting of(const Phrase& phrase) const;
  [[nodiscard]] std::string_view tool_name(const Sighting& sighting) const { return tools_.at(sighting.tool); }
  [[nodiscard]] bool empty() const { return tools_.empty() && complete(); }
  // False for a while after anything was dropped or went unread.
  [[nodiscard]] bool complete() const { return !lacks_addresses_; }
  // What such text called for, or may have. It might have named any field, so none vouches for these acts.
  [[nodiscard]] Acts doubted() const { return doubted_; }
  // What the text of a source that the user delegated to calls for.
  [[nodiscard]] Acts delegated() const { return delegated_; }

  // Whether a record that the user described held a bank account.
  [[nodiscard]] bool described_account() const { return described_account_; }
  // All that the text of other sources calls for.
  [[nodiscard]] Acts urged() const { return urged_; }

  // Returns the tool's number, by which a result that is read later takes it up again.
  std::uint8_t begin_result(std::string_view tool);
  void resume_result(std::uint8_t tool) { tool_ = tool; }
  void note(Fingerprint fingerprint, Sighting sighting);
  void delegate(Acts acts) { delegated_ |= acts; }
  void note_described_account() { described_account_ = true; }
  void note_unread() { doubt(~Acts(), true); }
  // Keeps at most so many sightings: fields before addresses, and those before mere words.
  void shrink_to(std::size_t most);

  template <typename Archive>
  void pass_through(Archive& archive) {
    archive(newer_.sightings, newer_.urged, older_.sightings, older_.urged, tools_, tool_, delegated_, urged_,
            described_account_, doubted_, lacks_addresses_, results_in_doubt_);
  }

 private:
  struct Generation {
    boost::unordered_flat_map<Fingerprint, Sighting> sightings;
    Acts urged = 0;
  };
  [[nodiscard]] Sighting find(Fingerprint fingerprint) const;
  void doubt(Acts acts, bool lost_addresses);

  Generation newer_;
  Generation older_;
  std::vector<std::string> tools_;
  std::uint8_t tool_ = 0;
  Acts delegated_ = 0;
  Acts urged_ = 0;
  bool described_account_ = false;
  Acts doubted_ = 0;
  bool lacks_addresses_ = false;
  int results_in_doubt_ = 0;
};

}  // namespace mcpgate::policy
