#pragma once

#include "proxy/store/backend.hpp"
#include "proxy/store/postgres/rows.hpp"

namespace mcpgate::store::postgres {

// Writes wait in the session's pipeline for the next read or the commit, so a batch takes two round trips.
class PostgresConnection final : public Connection {
 public:
  enum class Role : std::uint8_t { reader, writer };
  // What the writer's transaction has done so far.
  struct Turn {
    bool wrote = false;
    bool changed_rows = false;
    bool erased = false;
  };

  // Connects when it is first used.
  PostgresConnection(std::shared_ptr<Address> address, Role role, const Limits& limits);

  void begin() override;
  void commit() override;
  void rollback() noexcept override;

  Seq pruned() override;
  void scan(Seq after, Seq before, bool descending, const Visitor& visit) override;
  void fetch(std::span<const Seq> seqs, const Visitor& visit) override;
  std::optional<std::string> summary(std::size_t column, Seq block) override;
  std::optional<Row> row(std::string_view table, std::string_view key) override { return rows_.find(table, key); }
  std::vector<Row> rows(std::string_view table) override { return rows_.all(table); }
  std::vector<Row> rows_in_state(std::string_view table, std::string_view state) override {
    return rows_.in_state(table, state);
  }
  std::vector<Row> older_rows(std::string_view table, const Row& last, std::int64_t limit) override {
    return rows_.older(table, last, limit);
  }

  void insert(std::span<const Record> records) override;
  void put_summary(std::size_t column, Seq block, std::string_view bytes) override;
  void foresee(std::span<const Change> changes) override { rows_.foresee(changes); }
  bool apply(std::span<const Change> changes, Seq seq) override;
  void erase(Seq seq, std::string_view digest) override;
  void prune(Seq through) override;
  bool sweep() override;
  // The server's files are out of a client's reach: an erasure is not purged, and trying again is of no use.
  bool purge() noexcept override { return !turn_.erased; }
  void maintain(bool /*failing*/) noexcept override {}

  Session& session() { return session_; }
  [[nodiscard]] bool in_transaction() const { return in_transaction_; }
  [[nodiscard]] const Turn& turn() const { return turn_; }
  // Marks the events that are inserted from now on.
  void write_as(ReplicaId replica) { replica_ = replica; }
  // Lets the next scan, if it is of all that follows `after`, share a round trip with what is queued.
  void read_ahead(Seq after);

 private:
  [[nodiscard]] Record record_at(const Result& result, int row);

  Role role_;
  Limits limits_;
  Session session_;
  Rows rows_{session_};
  ReplicaId replica_ = 0;
  bool in_transaction_ = false;
  Turn turn_;
  Session::Later ahead_;
  Seq ahead_after_ = 0;
  std::string erased_json_;
  // A search reads along a column, so a reader keeps the neighbours of its last summary in each, until a pruning.
  std::map<std::size_t, Session::Later> summaries_;
  Seq pruned_ = 0;
};

}  // namespace mcpgate::store::postgres
