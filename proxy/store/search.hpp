#pragma once

#include "proxy/store/selection.hpp"
#include "proxy/store/summary.hpp"

namespace mcpgate::store {

// The events between two seqs, and the order in which they are read.
struct Stretch {
  Seq after = 0;
  Seq before = 0;
  bool descending = false;

  [[nodiscard]] bool empty() const { return after + 1 >= before; }
  // Splits off what comes first, up to the edge of its block.
  Stretch take_block();
};

// Visits at least the `found` events of a stretch within one block.
void read_block(Connection& connection, const BlockSet& found, Stretch stretch, const Connection::Visitor& visit);

// Answers a query from the database, reading only the events that the summaries cannot rule out.
class Search {
 public:
  Search(Query query, Seq head);

  // Searches for a few milliseconds, so that a long search holds neither a thread nor a snapshot. Gives the page
  // once that is complete.
  std::optional<Page> advance(Connection& connection);

  // The events of a block that the summaries cannot rule out.
  [[nodiscard]] BlockSet candidates(Connection& connection, Seq block) const;
  // What is still to be searched.
  [[nodiscard]] Stretch left() const { return left_; }

 private:
  Selection selection_;
  std::array<std::vector<std::uint64_t>, term_count> hashes_;
  Seq full_blocks_;
  Stretch left_;
};

Seq last_seq(Connection& connection);

// For commands: visits all that the query selects, oldest first and outside any transaction, until told to stop.
void each_match(Connection& connection, Query query, const std::function<bool(Event&)>& visit);

}  // namespace mcpgate::store
