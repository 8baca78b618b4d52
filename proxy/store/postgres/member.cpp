#include "proxy/store/postgres/member.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "proxy/store/postgres/leases.hpp"
#include "proxy/store/postgres/listener.hpp"
#include "proxy/store/postgres/schema.hpp"

namespace mcpgate::store::postgres {
namespace {

using transport::Clock;

constexpr int renewals_per_lease = 5;

// The bound keeps the search away from the index entries of deleted rows.
constexpr std::string_view select_version = R"(
  SELECT greatest($1, forgotten, (SELECT max(version) FROM mcpgate.state WHERE version > $1),
                  (SELECT max(version) FROM mcpgate.tombstones WHERE version > $1))
  FROM mcpgate.store)";

// The expression on the name leaves only the index of versions to choose.
constexpr std::string_view select_news = R"(
  SELECT key, state, value, seq, name, version, true FROM mcpgate.state WHERE version > $1 AND name || '' = ANY ($2)
  UNION ALL
  SELECT key, '', '', 0, name, version, false FROM mcpgate.tombstones WHERE version > $1 AND name = ANY ($2)
  ORDER BY version DESC)";

// A row that was erased and made again counts once, as it is now.
std::vector<News::Item> items_of(const Result& latest_first) {
  std::vector<News::Item> items;
  std::set<std::pair<std::string_view, std::string_view>> seen;
  for (int row = 0; row < latest_first.size(); ++row) {
    const std::string_view table = latest_first.bytes(row, 4);
    const std::string_view key = latest_first.bytes(row, 0);
    if (!seen.emplace(table, key).second) continue;
    items.push_back({std::string(table), std::string(key)});
    if (latest_first.flag(row, 6)) items.back().row = row_at(latest_first, row);
  }
  std::ranges::reverse(items);
  return items;
}

class Member final : public Membership {
 public:
  Member(PostgresConnection& connection, const Access& access, const Limits& limits)
      : connection_(connection), session_(connection.session()), access_(access), limits_(limits) {
    in_transaction(connection_, [&] {
      if (!has_schema(session_)) create_schema(session_);
      expire_leases(session_, limits_.lease);
      claim_key();
      id_ = session_.query("SELECT nextval('mcpgate.replica_ids')")->number(0, 0);
      followed_.version = session_.query(select_version, {followed_.version})->number(0, 0);
      renew_lease(session_, id_, followed_.version, limits_.lease);
      notify(session_);
    });
    connection_.write_as(id_);
    renewal_time_ = Clock::now() + (limits_.lease / renewals_per_lease);
  }

  [[nodiscard]] ReplicaId id() const override { return id_; }

  void watch(std::vector<std::string> tables) override {
    tables_ = std::move(tables);
    watching_ = true;
  }

  void listen(std::function<void()> nudge) override {
    listener_.emplace(Session(access_.address, {limits_.patience, limits_.patience}), id_, std::move(nudge));
  }

  [[nodiscard]] Clock::time_point renewal_time() const override { return renewal_time_; }

  Update look(const Link& known) override {
    if (!connection_.in_transaction()) session_.open();
    Update update;
    // What was passed over while watch() was being called may be newer than that call.
    for (bool again = true; again; again = seen_.watching != watching_) update = read_update(known);

    if (!std::ranges::binary_search(seen_.replicas, id_)) {
      renewal_time_ = {};
      if (!std::exchange(rejoining_, true) || !connection_.in_transaction())
        throw std::runtime_error("this replica was declared dead, since its lease ran out");
      seen_.replicas.insert(std::ranges::lower_bound(seen_.replicas, id_), id_);
    }
    const bool others_changed = seen_.replicas != followed_.replicas;
    if (seen_.watching && (others_changed || !followed_.watching)) update.news.replicas = seen_.replicas;
    update.rewritten = seen_.rewrites != followed_.rewrites;
    renewing_ = Clock::now() >= renewal_time_;
    update.recount = others_changed || renewing_;
    return update;
  }

  void followed() override { followed_ = seen_; }

  void end_turn() override {
    own_version_ = connection_.turn().changed_rows ? session_.send(select_version, {followed_.version}) : nullptr;
    if (renewing_) {
      renew_lease(session_, id_, followed_.version, limits_.lease);
      expire_leases(session_, limits_.lease);
    }
    if (followed_.replicas.size() > 1 && (connection_.turn().wrote || rejoining_)) notify(session_, id_);
  }

  // Own changes are passed over only now, so those of a commit that seemed to fail come as news.
  void committed() override {
    if (own_version_) followed_.version = own_version_->number(0, 0);
    if (renewing_) renewal_time_ = Clock::now() + (limits_.lease / renewals_per_lease);
    rejoining_ = false;
  }

  std::vector<Seq> orphans(const std::deque<Seq>& open) override {
    if (open.empty()) return {};
    return session_
        .query("SELECT seq FROM mcpgate.events WHERE seq = ANY ($1) AND replica <> ALL ($2)",
               {Parameter::array(open), Parameter::array(seen_.replicas)})
        ->numbers();
  }

  void disown(std::span<const Seq> seqs) override {
    session_.send("UPDATE mcpgate.events SET replica = 0 WHERE seq = ANY ($1)", {Parameter::array(seqs)});
  }

  void leave() override {
    in_transaction(connection_, [&] {
      end_lease(session_, id_);
      notify(session_);
    });
  }

 private:
  struct View {
    bool watching = false;
    std::int64_t version = 0;
    std::int64_t rewrites = 0;
    std::vector<ReplicaId> replicas;
  };

  // Replicas with different keys could not read each other's ids, so the key changes only when none is running.
  void claim_key() {
    const auto live = live_replicas(session_);
    const auto found = session_.query("SELECT public_key FROM mcpgate.store");
    const std::string_view stored = found->bytes(0, 0);
    if (stored == access_.public_key) return;
    if (!stored.empty() && !access_.knows(stored)) {
      throw std::runtime_error(
          "it belongs to another gateway.master_key, and all replicas need the same one. To change the key, stop them "
          "all and list the old one in gateway.credentials.previous_keys");
    }
    if (live->size() > 0) {
      throw std::runtime_error(
          "replicas with the earlier gateway.master_key still hold leases; stop them all before the key changes");
    }
    session_.send("UPDATE mcpgate.store SET public_key = $1", {access_.public_key});
  }

  // Without the lock, each statement sees at least what the one before it saw.
  Update read_update(const Link& known) {
    seen_.watching = watching_;
    const auto replicas = live_replicas(session_);
    const auto version = session_.send(select_version, {followed_.version});
    const auto news =
        seen_.watching ? session_.send(select_news, {followed_.version, Parameter::array(tables_)}) : nullptr;
    const auto marks = session_.send(
        "SELECT format, public_key, pruned, rewrites, forgotten, (SELECT hash FROM mcpgate.events WHERE seq = $1) "
        "FROM mcpgate.store",
        {known.seq});
    connection_.read_ahead(known.seq);
    session_.finish();

    check_format(marks->number(0, 0));
    if (marks->bytes(0, 1) != access_.public_key)
      throw std::runtime_error("the store has moved on to another gateway.master_key");
    Update update{.pruned = marks->number(0, 2)};
    if (known.seq > update.pruned && marks->bytes(0, 5) != known.hash.view()) {
      throw std::runtime_error(
          fmt::format("the database has lost event {}, which it had acknowledged; restart this replica", known.seq));
    }
    if (followed_.watching && marks->number(0, 4) > followed_.version)
      throw std::runtime_error("this replica was away for too long to catch up; restart it");

    seen_.replicas = replicas->numbers();
    seen_.rewrites = marks->number(0, 3);
    seen_.version = version->number(0, 0);
    if (news && news->size() > 0) {
      seen_.version = std::max(seen_.version, news->number(0, 5));
      update.news.items = items_of(*news);
    }
    return update;
  }

  PostgresConnection& connection_;
  Session& session_;
  Access access_;
  Limits limits_;
  ReplicaId id_ = 0;
  std::vector<std::string> tables_;  // read only once `watching_` is set
  std::atomic<bool> watching_ = false;
  View followed_;
  View seen_;
  Session::Later own_version_;
  Clock::time_point renewal_time_;
  bool renewing_ = false;
  bool rejoining_ = false;
  std::optional<Listener> listener_;
};

}  // namespace

std::unique_ptr<Membership> join(PostgresConnection& connection, const Access& access, const Limits& limits) {
  return std::make_unique<Member>(connection, access, limits);
}

}  // namespace mcpgate::store::postgres
