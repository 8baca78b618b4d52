#include "proxy/history/sketch.hpp"

#include <algorithm>
#include <charconv>

namespace mcpgate::history {
namespace {

constexpr store::Seq part_size = store::block_size / 16;
constexpr std::uint16_t all_parts = 0xFFFF;
constexpr std::size_t most_values_of_a_call = 64;
constexpr std::size_t most_sketch_bytes = std::size_t{64} << 20U;

std::uint16_t part_of(store::Seq seq) { return 1U << static_cast<unsigned>((seq - 1) % store::block_size / part_size); }

// The same for all ways to write one number.
std::string number_name(json::Value number) {
  double value = 0;
  std::from_chars(number.raw().begin(), number.raw().end(), value);
  value += 0.0;  // -0 is 0
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

}  // namespace

bool Sketch::serves(const CallQuery& query) {
  return query.looks_past_the_use() || !query.rule.empty() || !query.group.empty() || !query.log.arguments.empty();
}

// It differs by block, so that a rare name which collides with a common one does not do so everywhere.
std::uint16_t Sketch::hash_of(Topic topic, std::string_view name) const {
  constexpr std::uint64_t odd_factor = 0xD6E8FEB86659FD93;
  const std::uint64_t salt = (static_cast<std::uint64_t>(block_) << 3U) + static_cast<std::uint64_t>(topic);
  return static_cast<std::uint16_t>(((store::hash_term(name) ^ (salt * odd_factor)) * odd_factor) >> 48U);
}

void Sketch::add_values(json::Value value, Parts part, std::size_t most_entries) {
  if (entries_.size() >= most_entries) {
    many_values_ |= part;
  } else if (value.is_array()) {
    for (const json::Value element : value.elements()) add_values(element, part, most_entries);
  } else if (value.is_object()) {
    for (const json::Member member : value.members()) add_values(member.value, part, most_entries);
  } else if (value.is_number()) {
    add(Topic::number, number_name(value), part);
  } else {
    add(Topic::text, value.is_string() ? value.string() : value.raw(), part);
  }
}

void Sketch::add_use(const store::Record& use) {
  const json::Document event = parse_event(use.json);
  const json::Value details = event["gateway"];
  const Parts part = part_of(use.seq);
  if (const json::Value rule = details["reason"]["rule"]) add(Topic::rule, rule.string(), part);
  for (const json::Value observed : details["observed"].elements()) add(Topic::rule, observed["rule"].string(), part);
  for (const json::Value group : details["groups"].elements()) add(Topic::group, group.string(), part);
  add_values(event["input"], part, entries_.size() + most_values_of_a_call);
}

void Sketch::add_trace(const Trace& trace) {
  const Parts part = part_of(trace.use);
  if (trace.result == 0) unfinished_ |= part;
  add(Topic::status, name_of(trace.status()), part);
  add(Topic::outcome, trace.outcome, part);
  for (const Trace::Answer& answer : trace.answers) add(Topic::approver, answer.by, part);
}

void Sketch::finish() {
  std::ranges::sort(entries_, {}, &Entry::hash);
  std::vector<Entry> merged;
  for (const Entry& entry : entries_) {
    if (merged.empty() || merged.back().hash != entry.hash) merged.push_back(entry);
    merged.back().parts |= entry.parts;
  }
  merged.shrink_to_fit();
  entries_ = std::move(merged);
}

Sketch::Parts Sketch::parts_with(Topic topic, std::string_view name) const {
  const std::uint16_t hash = hash_of(topic, name);
  const auto entry = std::ranges::lower_bound(entries_, hash, {}, &Entry::hash);
  return entry != entries_.end() && entry->hash == hash ? entry->parts : 0;
}

Sketch::Parts Sketch::parts_with_argument(const std::string& value) const {
  const json::Document parsed = json::Document::parse(value).value_or(json::Document());
  const json::Value root = parsed.root();
  if (root.is_array() || root.is_object()) return all_parts;
  Parts parts = many_values_ | parts_with(Topic::text, value);
  if (root)
    parts |= root.is_number() ? parts_with(Topic::number, number_name(root)) : parts_with(Topic::text, root.raw());
  return parts;
}

store::BlockSet Sketch::candidates(const CallQuery& query) const {
  Parts parts = all_parts;
  const auto need = [&](Topic topic, std::string_view name, Parts also) {
    if (!name.empty()) parts &= static_cast<Parts>(parts_with(topic, name) | also);
  };
  need(Topic::rule, query.rule, 0);
  need(Topic::group, query.group, 0);
  need(Topic::approver, store::encode_term(query.approver), unfinished_);
  need(Topic::outcome, query.log.facets.outcome, unfinished_);
  Parts with_status = query.statuses.empty() ? all_parts : unfinished_;
  for (const Status status : query.statuses) with_status |= parts_with(Topic::status, name_of(status));
  parts &= with_status;
  for (const store::Query::Argument& argument : query.log.arguments) parts &= parts_with_argument(argument.value);

  const store::BlockSet first_part = store::BlockSet().set() >> (store::block_size - part_size);
  store::BlockSet found;
  for (store::Seq start = 0; parts != 0; parts >>= 1U, start += part_size) {
    if ((parts & 1U) != 0) found |= first_part << start;
  }
  return found;
}

std::shared_ptr<const Sketch> Sketches::find(store::Seq block) const {
  const std::scoped_lock lock(mutex_);
  const auto found = by_block_.find(block);
  return found == by_block_.end() ? nullptr : found->second;
}

bool Sketches::has_room() const {
  const std::scoped_lock lock(mutex_);
  return bytes_ < most_sketch_bytes;
}

void Sketches::add(Sketch sketch) {
  const auto kept = std::make_shared<const Sketch>(std::move(sketch));
  const std::scoped_lock lock(mutex_);
  if (by_block_.emplace(kept->block(), kept).second) bytes_ += kept->size_in_bytes();
}

void Sketches::forget_pruned(store::Seq pruned) {
  const std::scoped_lock lock(mutex_);
  while (!by_block_.empty() && by_block_.begin()->first < store::block_of(pruned + 1))
    bytes_ -= by_block_.extract(by_block_.begin()).mapped()->size_in_bytes();
}

}  // namespace mcpgate::history
