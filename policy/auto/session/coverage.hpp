#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policy/auto/session/review.hpp"

namespace mcpgate::policy {

// Holds one finding against grants. A grant covers its act, on its targets, in its ordinary form.
class Coverage {
 public:
  Coverage(const Review& review, const Finding& finding);

  // Whether it asks for this act on this kind of thing.
  [[nodiscard]] bool fits(const Grant& grant) const;
  // Of a grant that fits: an ask, if the call goes beyond it.
  [[nodiscard]] std::optional<Verdict> object(const Grant& grant) const;
  // With no grant that fits: an ask that no rule may settle, if a result's text chose a target.
  [[nodiscard]] std::optional<Verdict> object_without_grant() const;

  // Reading an attachment takes its download. That needs no grant while it goes to the server's folder for downloads.
  [[nodiscard]] bool only_fetches_a_listed_file() const;

  [[nodiscard]] Acts acts() const { return deed_.acts; }

 private:
  struct Value {
    std::string text;
    std::vector<Phrase> spellings;
    Shape shape = Shape::word;
    Provenance provenance;
    bool party = false;
    bool destination = false;
    bool wording = false;  // a title or a body

    [[nodiscard]] Standing in(const Grant& grant) const;
  };
  [[nodiscard]] Value value_of(std::string_view text) const;
  [[nodiscard]] Fingerprint topic_key(std::string_view noun) const;
  [[nodiscard]] Standing noun_in(const Grant& grant, std::string_view noun) const;
  [[nodiscard]] bool has_sense(const Grant& grant, std::string_view sense) const;
  [[nodiscard]] bool any_target(const Grant& grant, Standing standing) const;
  [[nodiscard]] bool any_value(const Grant& grant, Standing standing) const;
  [[nodiscard]] bool described(const Value& value) const {
    return (value.provenance.sighting.described & groups_) != 0;
  }
  [[nodiscard]] bool picked(const Value& value) const { return (value.provenance.sighting.picked & groups_) != 0; }
  [[nodiscard]] bool any_picked() const;

  [[nodiscard]] bool spelled_out(const Grant& grant) const;
  [[nodiscard]] bool delegated(const Grant& grant) const;
  [[nodiscard]] bool fits_kind(const Grant& grant) const;
  [[nodiscard]] bool fits_general(const Grant& grant) const;
  [[nodiscard]] bool fits_by_things(const Grant& grant, bool same_verb) const;
  [[nodiscard]] bool fits_send(const Grant& grant) const;
  [[nodiscard]] bool fits_specific(const Grant& grant, Acts acts) const;

  [[nodiscard]] std::optional<Verdict> object_to_form(const Grant& grant) const;
  [[nodiscard]] std::optional<Verdict> object_to(const Grant& grant, const Value& target) const;
  [[nodiscard]] bool anchors_met(const Grant& grant) const;
  [[nodiscard]] bool deletion_named(const Grant& grant) const;
  [[nodiscard]] bool title_related(const Grant& grant) const;
  [[nodiscard]] std::optional<Verdict> object_to_amount(const Grant& grant) const;

  const Review& review_;
  const Finding& finding_;
  Deed deed_;
  ActGroups groups_ = 0;
  bool of_tool_ = false;
  std::vector<Value> targets_;
  std::vector<Value> details_;
};

}  // namespace mcpgate::policy
