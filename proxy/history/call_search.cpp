#include "proxy/history/call_search.hpp"

#include <algorithm>

#include "proxy/events/shapes.hpp"
#include "proxy/history/call_row.hpp"

namespace mcpgate::history {
namespace {

using namespace std::chrono_literals;
using store::Seq;
using transport::Clock;

constexpr auto search_slice = 2ms;
constexpr std::size_t most_page_bytes = std::size_t{2} << 20U;
// A page ends early only past both, so that a slow machine splits no page of a small log.
constexpr auto longest_page = 100ms;
constexpr std::size_t events_before_ending_early = 32'768;
// With fewer candidates, sketching a block would cost far more than reading them does.
constexpr std::size_t fewest_to_sketch = 64;

store::BlockSet those_in(Seq block, const std::set<Seq>& seqs) {
  store::BlockSet found;
  const Seq before = store::last_before(block);
  for (auto seq = seqs.upper_bound(before); seq != seqs.end() && store::block_of(*seq) == block; ++seq)
    found.set(static_cast<std::size_t>(*seq - before - 1));
  return found;
}

}  // namespace

CallSearch::CallSearch(CallQuery query, Leads leads, Seq head, Sketches& sketches)
    : query_(std::move(query)),
      leads_(std::move(leads)),
      head_(head),
      sketches_(sketches),
      filter_(query_, head),
      by_summaries_(uses_of(query_), head),
      left_(by_summaries_.left()) {}

store::BlockSet CallSearch::candidates(store::Connection& connection, Seq block, const Sketch* sketch) const {
  store::BlockSet found;
  found.set();
  if (leads_.only && store::last_before(block + 1) < leads_.all_from) found = those_in(block, *leads_.only);
  if (found.any() && sketch != nullptr) found &= sketch->candidates(query_);
  if (found.any()) found &= by_summaries_.candidates(connection, block) | those_in(block, leads_.collected);
  return found;
}

void CallSearch::gather_block(store::Connection& connection) {
  const store::Stretch stretch = left_.take_block();
  const Seq block = store::block_of(stretch.after + 1);
  const bool sketch_serves = Sketch::serves(query_);
  const std::shared_ptr<const Sketch> known = sketch_serves ? sketches_.find(block) : nullptr;
  store::BlockSet found = candidates(connection, block, known.get());
  const bool is_whole = stretch.before - stretch.after - 1 == store::block_size;
  if (sketch_serves && !known && is_whole && found.count() >= fewest_to_sketch && sketches_.has_room()) {
    sketch_.emplace(block);
    found.set();
  }

  store::read_block(connection, found, stretch, [&](const store::Record& record) {
    ++events_read_;
    const bool may_select = filter_.may_select(record.json);
    if (!may_select && !sketch_) return true;
    const auto labels = store::Labels::parse(record.labels);
    if (!labels || !events::kind_of_use(labels->terms[store::type_term])) return true;
    const bool selected = may_select && filter_.selects(record, *labels, leads_);
    if (sketch_) sketch_->add_use(record);
    if (selected || sketch_) gathered_.emplace_back(Trace::of(*labels)).selected = selected;
    return sketch_ || query_.looks_past_the_use() || gathered_.size() < rows_to_find();
  });
}

void CallSearch::begin_tracing() {
  if (left_.descending) std::ranges::reverse(gathered_);
  tracer_.emplace(std::exchange(gathered_, {}), head_);
}

void CallSearch::add_rows(store::Connection& connection, std::vector<Trace> traces) {
  if (std::optional<Sketch> sketch = std::exchange(sketch_, std::nullopt)) {
    for (const Trace& trace : traces) {
      if (store::block_of(trace.use) == sketch->block()) sketch->add_trace(trace);
    }
    sketch->finish();
    sketches_.add(*std::move(sketch));
  }
  std::erase_if(traces, [&](const Trace& trace) { return !filter_.keeps(trace); });
  if (left_.descending) std::ranges::reverse(traces);
  const std::size_t room = query_.log.limit - page_.events.size();
  page_.more = traces.size() > room;
  traces.resize(std::min(traces.size(), room));
  each_row(connection, traces, query_.with_results, [&](store::Event row) {
    if (page_bytes_ >= most_page_bytes) return !(page_.more = true);
    page_bytes_ += row.json.size();
    page_.events.push_back(std::move(row));
    return true;
  });
}

bool CallSearch::has_read_enough() const {
  return events_read_ >= events_before_ending_early && Clock::now() - began_ >= longest_page;
}

CallPage CallSearch::take(Seq pruned) {
  const Seq reached = left_.descending ? left_.before : left_.after;
  page_.read_to = page_.more ? page_.events.back().seq : reached;
  page_.more = page_.more || !left_.empty();
  const Seq searched = left_.descending ? head_ + 1 - page_.read_to : page_.read_to - pruned;
  return {std::move(page_), searched, head_ - pruned};
}

std::optional<CallPage> CallSearch::advance(store::Connection& connection) {
  const Seq pruned = connection.pruned();
  sketches_.forget_pruned(pruned);
  left_.after = std::max(left_.after, pruned);
  for (const auto deadline = Clock::now() + search_slice; Clock::now() < deadline;) {
    if (tracer_) {
      if (!tracer_->advance(connection)) continue;
      add_rows(connection, tracer_->take());
      tracer_.reset();
    }
    const bool ends = page_.more || left_.empty() || has_read_enough();
    if (ends && gathered_.empty()) return take(pruned);
    if (!ends) gather_block(connection);
    if (ends || sketch_ || gathered_.size() >= rows_to_find()) begin_tracing();
  }
  return std::nullopt;
}

}  // namespace mcpgate::history
