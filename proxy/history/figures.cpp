#include "proxy/history/figures.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "proxy/history/trace.hpp"
#include "proxy/store/search.hpp"

namespace mcpgate::history {
namespace {

constexpr std::size_t most_answer_times = 1000;

// Goes through the confirmations, newest first, and moves the asks that no person answered.
class AnswerCount {
 public:
  AnswerCount(Figures& figures, const store::Periods& periods, store::Seq head)
      : figures_(figures),
        periods_(periods),
        confirmations_({.descending = true, .types = {std::string(confirmation_type)}, .since = periods.start}, head),
        left_(confirmations_.left()) {}

  bool advance(store::Connection& connection) {
    const auto deadline = transport::Clock::now() + std::chrono::milliseconds(2);
    left_.after = std::max(left_.after, connection.pruned());
    while (!left_.empty() && transport::Clock::now() < deadline) count_block(connection);
    return left_.empty();
  }

  void finish() {
    for (store::Activity::Tool& tool : figures_.activity.tools) tool.asks -= covered_[{tool.server, tool.name}];
    std::erase_if(figures_.activity.tools, [](const auto& tool) { return tool.asks <= 0; });
    std::ranges::sort(figures_.answer_milliseconds);
  }

 private:
  struct Answered {
    store::Time at;
    bool by_person = false;
  };

  void count_block(store::Connection& connection) {
    const store::Stretch stretch = left_.take_block();
    std::map<store::Seq, Answered, std::greater<>> asks;
    const store::BlockSet found = confirmations_.candidates(connection, store::block_of(stretch.after + 1));
    store::read_block(connection, found, stretch, [&](const store::Record& record) {
      const auto labels = store::Labels::parse(record.labels);
      if (!labels || labels->terms[store::type_term] != confirmation_type) return true;
      // A standing approval answers with no credential.
      const bool by_person = record.json.contains(R"("credential":)");
      if (!by_person || wants_times()) asks[use_named_by(record)] = {labels->time, by_person};
      return true;
    });
    const auto seqs = asks | std::views::keys;
    connection.fetch(std::vector(seqs.begin(), seqs.end()), [&](const store::Record& record) {
      if (const auto ask = store::Labels::parse(record.labels)) count(*ask, asks[record.seq]);
      return true;
    });
  }

  [[nodiscard]] bool wants_times() const { return figures_.answer_milliseconds.size() < most_answer_times; }

  void count(const store::Labels& ask, const Answered& answered) {
    if (ask.time < periods_.start) return;
    if (answered.by_person) {
      if (wants_times())
        figures_.answer_milliseconds.push_back(std::max<std::int64_t>((answered.at - ask.time).count(), 0));
      return;
    }
    const auto period = static_cast<std::size_t>((ask.time - periods_.start) / periods_.length);
    if (period >= figures_.standing.size()) return;
    ++figures_.standing[period];
    ++figures_.activity.decisions[period].allow;
    --figures_.activity.decisions[period].ask;
    ++covered_[{store::decode_term(ask.terms[store::server_term]), store::decode_term(ask.terms[store::tool_term])}];
  }

  Figures& figures_;
  store::Periods periods_;
  store::Search confirmations_;
  store::Stretch left_;
  std::map<std::pair<std::string, std::string>, std::int64_t> covered_;
};

}  // namespace

store::Read<Figures> count_calls(store::Store& store, store::Periods periods) {
  // Taken first, so that no ask is moved which was not counted.
  const store::Seq head = store.head();
  auto activity = co_await store.activity(periods);
  if (!activity) co_return std::unexpected(activity.error());
  Figures figures{.activity = *std::move(activity), .standing = std::vector<std::int64_t>(periods.count)};
  AnswerCount answers(figures, periods, head);
  const auto worked = co_await store.work([&](store::Connection& connection) { return answers.advance(connection); });
  if (!worked) co_return std::unexpected(worked.error());
  answers.finish();
  co_return figures;
}

}  // namespace mcpgate::history
