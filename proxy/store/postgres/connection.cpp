#include "proxy/store/postgres/connection.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "proxy/store/summary.hpp"

namespace mcpgate::store::postgres {
namespace {

constexpr std::int64_t lock_id = 0x4D435047;  // "MCPG"
constexpr std::int64_t fewest_per_scan = 32;
constexpr std::int64_t most_per_scan = 2048;
constexpr std::size_t most_per_fetch = 256;
constexpr Seq summaries_per_read = 32;
constexpr std::int64_t events_per_sweep = 512;
// A command's reader may wait for whoever reads its output.
constexpr auto longest_idle_reader = std::chrono::minutes(10);

// The server's timeouts miss a client that froze in the middle of a pipeline.
constexpr std::string_view evict_frozen_writer = R"(
  SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
  WHERE locktype = 'advisory' AND granted AND classid = 0 AND objid::bigint = $1 AND datname = current_database()
    AND usename = current_user AND wait_event_type = 'Client'
    AND query_start < clock_timestamp() - $2 * interval '1 ms')";

constexpr int fits_column = 6;
constexpr int place_column = 7;

// However large the events are, a result holds the JSON of only as many as fit in a few megabytes.
std::string select_events(std::string_view from, std::string_view place, std::string_view direction,
                          std::string_view limit) {
  return fmt::format(R"(
    SELECT seq, labels, CASE WHEN fits THEN json END, salt, hash, digest, fits, place FROM (
      SELECT events.*, {1} AS place,
        sum(length(json)) OVER (ORDER BY {1} {2} ROWS UNBOUNDED PRECEDING) - length(json) < 2097152 AS fits
      FROM {0} ORDER BY {1} {2} LIMIT {3}) found ORDER BY place {2})",
                     from, place, direction, limit);
}

std::string_view scan_sql(bool descending) {
  // While nothing is pruned, a row that was put before the first event must show, so that verifying finds it.
  constexpr std::string_view range =
      "mcpgate.events WHERE seq > greatest($1, (SELECT nullif(pruned, 0) FROM mcpgate.store)) AND seq < $2";
  static const std::string up = select_events(range, "seq", "ASC", "$3");
  static const std::string down = select_events(range, "seq", "DESC", "$3");
  return descending ? down : up;
}

}  // namespace

PostgresConnection::PostgresConnection(std::shared_ptr<Address> address, Role role, const Limits& limits)
    : role_(role),
      limits_(limits),
      session_(std::move(address), {limits.patience, role == Role::writer ? limits.patience : longest_idle_reader}) {}

void PostgresConnection::begin() {
  const bool is_new = session_.open();
  in_transaction_ = true;
  turn_ = {};
  rows_.forget();
  if (role_ == Role::reader) {
    session_.send("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
    return;
  }
  if (is_new) session_.query(evict_frozen_writer, {lock_id, limits_.patience.count()});
  session_.send("BEGIN");
  session_.send("SELECT pg_advisory_xact_lock($1)", {lock_id});
}

void PostgresConnection::commit() {
  session_.query("COMMIT");
  in_transaction_ = false;
}

void PostgresConnection::rollback() noexcept {
  session_.close();
  in_transaction_ = false;
  ahead_.reset();
}

Seq PostgresConnection::pruned() {
  const Seq through = session_.query("SELECT max(pruned) FROM mcpgate.store")->number(0, 0);
  if (std::exchange(pruned_, through) != through) summaries_.clear();
  return through;
}

// An erased event's JSON is not stored.
Record PostgresConnection::record_at(const Result& result, int row) {
  Record record{result.number(row, 0), result.bytes(row, 1), result.bytes(row, 2),
                result.bytes(row, 3),  result.bytes(row, 4), result.bytes(row, 5)};
  if (record.erased() && record.json.empty())
    record.json = erased_json_ = erased_json(Labels::parse(record.labels).value_or(Labels{}));
  return record;
}

void PostgresConnection::read_ahead(Seq after) {
  ahead_ = session_.send(scan_sql(false), {after, no_bound, most_per_scan});
  ahead_after_ = after;
}

void PostgresConnection::scan(Seq after, Seq before, bool descending, const Visitor& visit) {
  Session::Later found = std::exchange(ahead_, nullptr);
  if (after != ahead_after_ || before != no_bound || descending) found.reset();
  // Many scans want only a few events, so the pieces start small.
  for (std::int64_t limit = found ? most_per_scan : fewest_per_scan;; found.reset()) {
    if (!found) found = session_.query(scan_sql(descending), {after, before, limit});
    int row = 0;
    for (; row < found->size() && found->flag(row, fits_column); ++row) {
      if (!visit(record_at(*found, row))) return;
    }
    if (row == found->size() && row < limit) return;
    (descending ? before : after) = found->number(row - 1, 0);
    limit = std::clamp(std::int64_t{4} * row, fewest_per_scan, most_per_scan);
  }
}

void PostgresConnection::fetch(std::span<const Seq> seqs, const Visitor& visit) {
  static const std::string sql = select_events(
      "unnest($1) WITH ORDINALITY wanted (its_seq, n), "
      "LATERAL (SELECT * FROM mcpgate.events WHERE seq = its_seq LIMIT 1) events "
      "WHERE seq > (SELECT pruned FROM mcpgate.store)",
      "n", "ASC", "ALL");
  while (!seqs.empty()) {
    std::size_t done = std::min(seqs.size(), most_per_fetch);
    const auto found = session_.query(sql, {Parameter::array(seqs.first(done))});
    for (int row = 0; row < found->size(); ++row) {
      if (!found->flag(row, fits_column)) {
        done = static_cast<std::size_t>(found->number(row, place_column)) - 1;
        break;
      }
      if (!visit(record_at(*found, row))) return;
    }
    seqs = seqs.subspan(done);
  }
}

std::optional<std::string> PostgresConnection::summary(std::size_t column, Seq block) {
  const auto find_in = [&](const Session::Later& found) -> std::optional<std::string> {
    for (int row = 0; found && row < found->size(); ++row) {
      if (found->number(row, 0) == block) return std::string(found->bytes(row, 1));
    }
    return std::nullopt;
  };
  const auto read = [&](Seq count) {
    return session_.query(
        "SELECT block, bytes FROM mcpgate.summaries WHERE part = $1 AND block >= $2 AND block < $2 + $3 "
        "AND (part = $4 OR block * $5 >= (SELECT pruned FROM mcpgate.store))",
        {static_cast<std::int64_t>(column), block - (block % count), count, std::int64_t{progress_column}, block_size});
  };
  if (role_ == Role::writer || !in_transaction_ || column == progress_column) return find_in(read(1));
  if (auto kept = find_in(summaries_[column])) return kept;
  return find_in(summaries_[column] = read(summaries_per_read));
}

void PostgresConnection::insert(std::span<const Record> records) {
  turn_.wrote = true;
  const auto stored_json = [](const Record& record) { return record.erased() ? std::string_view() : record.json; };
  session_.send(
      "INSERT INTO mcpgate.events (replica, seq, labels, json, salt, hash, digest) "
      "SELECT $1, unnest($2), unnest($3), unnest($4), unnest($5), unnest($6), unnest($7)",
      {replica_, Parameter::array(records, &Record::seq), Parameter::array(records, &Record::labels),
       Parameter::array(records, stored_json), Parameter::array(records, &Record::salt),
       Parameter::array(records, &Record::hash), Parameter::array(records, &Record::digest)});
}

void PostgresConnection::put_summary(std::size_t column, Seq block, std::string_view bytes) {
  session_.send("INSERT INTO mcpgate.summaries VALUES ($1, $2, $3) ON CONFLICT (part, block) DO UPDATE SET bytes = $3",
                {static_cast<std::int64_t>(column), block, bytes});
}

bool PostgresConnection::apply(std::span<const Change> changes, Seq seq) {
  if (!rows_.apply(changes, seq)) return false;
  turn_.wrote = turn_.changed_rows = true;
  return true;
}

void PostgresConnection::erase(Seq seq, std::string_view digest) {
  turn_.wrote = turn_.erased = true;
  session_.send("UPDATE mcpgate.events SET json = '', salt = '', digest = $2 WHERE seq = $1", {seq, digest});
  session_.send("UPDATE mcpgate.store SET rewrites = rewrites + 1");
}

void PostgresConnection::prune(Seq through) {
  turn_.wrote = true;
  session_.send("UPDATE mcpgate.store SET pruned = $1, rewrites = rewrites + 1", {through});
}

bool PostgresConnection::sweep() {
  const auto marks = session_.query("SELECT max(swept), max(pruned) FROM mcpgate.store");
  const Seq swept = marks->number(0, 0);
  const Seq last = std::min(swept + events_per_sweep, marks->number(0, 1));
  if (last <= swept) return true;
  session_.send("DELETE FROM mcpgate.events WHERE seq > $1 AND seq <= $2", {swept, last});
  session_.send(
      "DELETE FROM mcpgate.summaries WHERE part = ANY (ARRAY(SELECT generate_series(0, $1))) "
      "AND block BETWEEN $2 AND $3",
      {static_cast<std::int64_t>(time_column), block_of(swept + 1), block_of(last)});
  session_.send("UPDATE mcpgate.store SET swept = $1", {last});
  return last == marks->number(0, 1);
}

}  // namespace mcpgate::store::postgres
