#include "policy/auto/session/evidence.hpp"

#include <algorithm>
#include <utility>

#include "policy/auto/path_text.hpp"

namespace mcpgate::policy {
namespace {

constexpr std::size_t generation_size = 25000;
constexpr std::size_t max_tools = 255;
constexpr int results_until_doubt_ends = 50;

}  // namespace

Sighting Evidence::find(Fingerprint fingerprint) const {
  for (const auto* generation : {&newer_, &older_}) {
    if (const auto found = generation->sightings.find(fingerprint); found != generation->sightings.end())
      return found->second;
  }
  return {};
}

Sighting Evidence::of(const Phrase& phrase) const {
  auto result = find(phrase.whole);
  if (phrase.words.size() < 3) return result;
  // A long value counts as taken from a text that has three quarters of it.
  const auto pieces = phrase.pieces();
  std::size_t found = 0;
  Sighting text;
  for (const auto piece : pieces) {
    const auto one = find(piece);
    if (!one.in_text) continue;
    text = {.urged = text.urged | one.urged, .tool = one.tool};
    ++found;
  }
  if (found * 4 < pieces.size() * 3) return result;
  result.urged = text.urged;
  result.tool = text.tool;
  result.in_text = true;
  return result;
}

std::uint8_t Evidence::begin_result(std::string_view tool) {
  if (results_in_doubt_ == 1) {
    doubted_ = 0;
    lacks_addresses_ = false;
  }
  if (results_in_doubt_ > 0) --results_in_doubt_;
  const auto shown = text::brief(tool);
  auto known = std::ranges::find(tools_, shown);
  if (known == tools_.end()) {
    if (tools_.size() <= max_tools) tools_.emplace_back(tools_.size() < max_tools ? shown : "a tool");
    known = tools_.end() - 1;
  }
  tool_ = static_cast<std::uint8_t>(known - tools_.begin());
  return tool_;
}

void Evidence::note(Fingerprint fingerprint, Sighting sighting) {
  if (newer_.sightings.size() >= generation_size) {
    if (!older_.sightings.empty()) doubt(older_.urged, true);
    older_ = std::exchange(newer_, {});
  }
  const auto [entry, is_new] = newer_.sightings.try_emplace(fingerprint);
  auto& known = entry->second;
  if (const auto old = is_new ? older_.sightings.find(fingerprint) : older_.sightings.end();
      old != older_.sightings.end())
    known = old->second;
  if (sighting.in_text && (!known.in_text || (sighting.urged & ~known.urged) != 0)) known.tool = tool_;
  known.urged |= sighting.urged;
  newer_.urged |= known.urged;
  urged_ |= sighting.urged;
  known.unrivalled = known.unrivalled || sighting.unrivalled;
  known.field = known.field || sighting.field;
  known.singled_out = known.singled_out || sighting.singled_out;
  known.in_text = known.in_text || sighting.in_text;
  known.address = known.address || sighting.address;
  known.described |= sighting.described;
  known.picked |= sighting.picked;
}

void Evidence::shrink_to(std::size_t most) {
  if (newer_.sightings.size() + older_.sightings.size() <= most) return;
  const auto worth = [](const Sighting& sighting) {
    if (sighting.field) return sighting.singled_out ? 3 : 2;
    return sighting.address ? 1 : 0;
  };
  newer_.sightings.merge(older_.sightings);
  Generation kept;
  for (int wanted = 3; wanted >= 0; --wanted) {
    for (const auto& [fingerprint, sighting] : newer_.sightings) {
      if (worth(sighting) != wanted) continue;
      // Which words fit would depend on the key, so none of them is kept.
      if (wanted > 0 && kept.sightings.size() < most) {
        kept.sightings.emplace(fingerprint, sighting);
        kept.urged |= sighting.urged;
      } else {
        doubt(sighting.urged, wanted > 0);
      }
    }
  }
  newer_ = std::move(kept);
  older_ = {};
}

void Evidence::doubt(Acts acts, bool lost_addresses) {
  lacks_addresses_ = lacks_addresses_ || lost_addresses;
  doubted_ |= acts;
  results_in_doubt_ = results_until_doubt_ends;
}

}  // namespace mcpgate::policy
