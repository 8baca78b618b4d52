#include "proxy/store/search.hpp"

#include <algorithm>

namespace mcpgate::store {
namespace {

constexpr auto slice = std::chrono::milliseconds(2);
// With more candidates than this, reading the whole block is cheaper than finding each.
constexpr std::size_t most_to_fetch = block_size / 4;

}  // namespace

Stretch Stretch::take_block() {
  const Seq block = block_of(descending ? before - 1 : after + 1);
  const Stretch taken{std::max(after, last_before(block)), std::min(before, last_before(block + 1) + 1), descending};
  if (descending) {
    before = taken.after + 1;
  } else {
    after = taken.before - 1;
  }
  return taken;
}

void read_block(Connection& connection, const BlockSet& found, Stretch stretch, const Connection::Visitor& visit) {
  if (found.none()) return;
  if (found.count() > most_to_fetch) return connection.scan(stretch.after, stretch.before, stretch.descending, visit);
  const Seq first = last_before(block_of(stretch.after + 1)) + 1;
  std::vector<Seq> seqs;
  for (std::size_t place = found._Find_first(); place < found.size(); place = found._Find_next(place)) {
    const Seq seq = first + static_cast<Seq>(place);
    if (seq > stretch.after && seq < stretch.before) seqs.push_back(seq);
  }
  if (stretch.descending) std::ranges::reverse(seqs);
  connection.fetch(seqs, visit);
}

Search::Search(Query query, Seq head)
    : selection_(std::move(query), head),
      full_blocks_(head / block_size),
      left_{selection_.query().after, selection_.query().before, selection_.query().descending} {
  for (std::size_t term = 0; term < term_count; ++term) {
    for (const std::string& value : selection_.wanted(term)) hashes_[term].push_back(hash_term(value));
  }
}

BlockSet Search::candidates(Connection& connection, Seq block) const {
  const Query& query = selection_.query();
  BlockSet found;
  if (block >= full_blocks_) return found.set();
  if ((query.since || query.until) &&
      !may_overlap(connection, block, query.since.value_or(Time::min()), query.until.value_or(Time::max()))) {
    return found;
  }
  found.set();
  // The type comes last: it rules out the least, so a few candidates are cheaper to fetch than to check against many.
  for (std::size_t step = 0; step < term_count && found.any(); ++step) {
    const std::size_t term = (session_term + step) % term_count;
    if (hashes_[term].empty() || (term == type_term && found.count() < hashes_[term].size() * 4)) continue;
    found &= events_with_any(connection, block, term, hashes_[term]);
  }
  return found;
}

std::optional<Page> Search::advance(Connection& connection) {
  const auto deadline = transport::Clock::now() + slice;
  left_.after = std::max(left_.after, connection.pruned());
  while (!selection_.complete() && !left_.empty()) {
    const Stretch stretch = left_.take_block();
    read_block(connection, candidates(connection, block_of(stretch.after + 1)), stretch, [&](const Record& record) {
      return selection_.offer(record, Labels::parse(record.labels).value_or(Labels{}));
    });
    if (transport::Clock::now() >= deadline) return std::nullopt;
  }
  return selection_.take();
}

Seq last_seq(Connection& connection) {
  Seq last = 0;
  connection.scan(0, no_bound, true, [&](const Record& record) {
    last = record.seq;
    return false;
  });
  return last;
}

void each_match(Connection& connection, Query query, const std::function<bool(Event&)>& visit) {
  const Seq head = last_seq(connection);
  for (bool more = true; more;) {
    Search search(query, head);
    std::optional<Page> page;
    while (!page) in_transaction(connection, [&] { page = search.advance(connection); });
    more = std::ranges::all_of(page->events, visit) && page->more;
    query.after = page->read_to;
  }
}

}  // namespace mcpgate::store
