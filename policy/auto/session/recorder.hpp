#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <span>
#include <vector>

#include "policy/auto/session/recollection.hpp"
#include "policy/auto/session/result_reader.hpp"
#include "policy/auto/words/sentences.hpp"

namespace mcpgate::policy {

// Files the parts of one result in a session's memory.
class Recorder final : public ResultParts {
 public:
  struct Memory {
    const Fingerprinter& fingerprinter;
    const Intent& intent;
    Evidence& evidence;
    ReadSecrets& secrets;
  };
  Recorder(Memory memory, const ResultSource& source) : memory_(memory), source_(source) {}

  void value(std::string_view key, std::string_view text) override;
  void prose(std::string_view text) override;
  void end_record() override;
  void finish();

 private:
  void add_field(std::string_view key, Fingerprint value);
  void note_sentence(std::span<const Token> tokens, Acts urged);
  [[nodiscard]] Mention user_described(const Phrase& phrase, std::string_view text) const;

  Memory memory_;
  const ResultSource& source_;
  struct Field {
    Fingerprint key;
    Fingerprint value;
  };
  std::vector<Field> record_;
  // Whether these have a rival is only known once the whole result is read.
  std::vector<Field> undescribed_;
  boost::unordered_flat_set<Fingerprint> described_keys_;
  Mention described_;
  bool has_account_ = false;
};

// Of a text that will never be read in full, notes only what stands beside a word like "password".
void skim_for_secrets(std::string_view text, ReadSecrets& secrets);

}  // namespace mcpgate::policy
