#include "proxy/store/postgres/move.hpp"

#include "proxy/store/postgres/connection.hpp"
#include "proxy/store/postgres/schema.hpp"
#include "proxy/store/search.hpp"
#include "proxy/store/signing.hpp"
#include "proxy/store/sqlite/folder.hpp"

namespace mcpgate::store::postgres {
namespace {

constexpr std::size_t bytes_per_round_trip = std::size_t{1} << 20U;
constexpr std::size_t bytes_per_statement = 256;

// With another key, the stored credentials and the ids of sessions would be useless.
void check_signer(Connection& source, const Access& access) {
  Search search({.descending = true, .limit = 1, .types = {std::string(checkpoint_type)}}, last_seq(source));
  std::optional<Page> page;
  while (!page) page = search.advance(source);
  const std::optional<Signed> found = page->events.empty() ? std::nullopt : Signed::of(page->events.front().json);
  if (found && !access.knows(found->key)) {
    throw std::runtime_error(
        "the log was signed with another master key. Set gateway.master_key to that one, which unless it was "
        "configured is in the data folder's master.key, or list it in gateway.credentials.previous_keys");
  }
}

void prepare_empty(Session& session) {
  if (!has_schema(session)) create_schema(session);
  const auto used = session.query(
      "SELECT EXISTS (SELECT FROM mcpgate.events) OR EXISTS (SELECT FROM mcpgate.state) "
      "OR EXISTS (SELECT FROM mcpgate.replicas)");
  if (used->flag(0, 0)) throw std::runtime_error("the database is not empty: a gateway has used it");
}

// Copies a little at a time, so that memory does not grow with the store.
class Copier {
 public:
  explicit Copier(PostgresConnection& target) : target_(target) {}

  void copy_events(Connection& source) {
    source.scan(std::numeric_limits<Seq>::min(), no_bound, false, [&](const Record& record) {
      events_.push_back({record.seq, keep(record.labels), keep(record.json), keep(record.salt), keep(record.hash),
                         keep(record.digest)});
      count(record.labels.size() + record.json.size());
      return true;
    });
    flush();
  }

  void copy_summaries(Connection& source) {
    const auto copy = [&](std::size_t column, Seq block) {
      const std::optional<std::string> bytes = source.summary(column, block);
      if (!bytes) return;
      target_.put_summary(column, block, *bytes);
      count(bytes->size());
    };
    for (Seq block = block_of(source.pruned() + 1), end = last_seq(source) / block_size; block < end; ++block) {
      for (std::size_t column = 0; column <= time_column; ++column) copy(column, block);
    }
    copy(progress_column, 0);
  }

  void copy_row(std::string_view table, const Row& row) {
    target_.apply(std::array{Change{Change::Action::put, std::string(table), row.key, row.state, row.value}}, row.seq);
    count(row.key.size() + row.value.size());
  }

 private:
  std::string_view keep(std::string_view bytes) { return kept_.emplace_back(bytes); }

  void count(std::size_t bytes) {
    bytes_ += bytes + bytes_per_statement;
    if (bytes_ >= bytes_per_round_trip) flush();
  }

  void flush() {
    if (!events_.empty()) target_.insert(events_);
    target_.session().finish();
    events_.clear();
    kept_.clear();
    bytes_ = 0;
  }

  PostgresConnection& target_;
  std::vector<Record> events_;
  std::deque<std::string> kept_;
  std::size_t bytes_ = 0;
};

}  // namespace

void move_from_sqlite(const std::filesystem::path& data_folder, const Access& access) {
  const std::unique_ptr<Connection> source = sqlite::open_to_read(data_folder);
  const std::shared_ptr<void> lock = sqlite::lock_folder(data_folder);
  check_signer(*source, access);

  PostgresConnection target(access.address, PostgresConnection::Role::writer, {.patience = std::chrono::minutes(1)});
  in_transaction(target, [&] {
    prepare_empty(target.session());
    target.session().send("UPDATE mcpgate.store SET public_key = $1, pruned = $2, swept = $2",
                          {access.public_key, source->pruned()});
    Copier copier(target);
    copier.copy_events(*source);
    copier.copy_summaries(*source);
    sqlite::each_row(data_folder, [&](std::string_view table, const Row& row) { copier.copy_row(table, row); });
  });
}

}  // namespace mcpgate::store::postgres
