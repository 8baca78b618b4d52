#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "proxy/audit/backup.hpp"
#include "proxy/cli/audit_source.hpp"
#include "proxy/config/data_folder.hpp"
#include "proxy/config/files.hpp"
#include "proxy/store/configured.hpp"
#include "proxy/store/postgres/move.hpp"
#include "transport/descriptor.hpp"
#include "transport/ed25519.hpp"

// `audit verify`, and `audit backup` and `store move`, which verify their copies.
namespace mcpgate::cli {
namespace {

std::string counted_events(std::int64_t count) { return fmt::format("{} event{}", count, count == 1 ? "" : "s"); }

// The last signature's own event needs no other.
store::Seq unsigned_events(const store::Verdict& verdict) {
  return verdict.head.seq - (verdict.last_signature ? verdict.last_signature->head.seq + 1 : verdict.first - 1);
}

Exit print_chain(const store::Verdict& verdict) {
  if (const auto& flaw = verdict.flaw) {
    fmt::print("FAILED: event {}{} {}\n", flaw->seq, flaw->line == 0 ? "" : fmt::format(" (line {})", flaw->line),
               flaw->message);
    return Exit::failed;
  }
  fmt::print("OK: {} verified{}\n", counted_events(verdict.head.seq + 1 - verdict.first),
             verdict.erased == 0 ? "" : fmt::format(", {} of them erased", verdict.erased));
  if (verdict.head.seq > 0) fmt::print("head: {}\n", verdict.head.text());
  if (verdict.first > 1) fmt::print("start: event {}; those before it are not here to check\n", verdict.first);
  if (verdict.unaccounted > 0)
    fmt::print("erased: {} whose erasure this part does not record\n", counted_events(verdict.unaccounted));
  return Exit::done;
}

void print_signatures(const store::Verdict& verdict) {
  const std::optional<store::Statement>& last = verdict.last_signature;
  if (!last) return fmt::print("signatures: not checked; without --public-key a rebuilt chain would pass\n");
  fmt::print("signed: through event {}, at {}; only a later checkpoint can show whether more followed\n",
             last->head.seq, store::format_time(last->time));
  const store::Seq uncovered = unsigned_events(verdict);
  fmt::print("unsigned: {}\n", uncovered == 0 ? "nothing but the event that holds that signature"
                                              : fmt::format("{} after that signature", counted_events(uncovered)));
  if (verdict.signed_late > 0) {
    fmt::print("signed late: {} that a gateway found unsigned at its start, as after a crash or tampering\n",
               counted_events(verdict.signed_late));
  }
}

void feed_file(const std::string& path, store::ExportVerifier& verifier) {
  const transport::UniqueFd file(path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string buffer(std::size_t{256} << 10U, '\0');
  while (true) {
    const ssize_t size = file ? ::read(file.get(), buffer.data(), buffer.size()) : -1;
    if (size < 0) throw std::system_error(errno, std::generic_category(), "cannot read " + path);
    if (size == 0 || !verifier.feed({buffer.data(), static_cast<std::size_t>(size)})) return;
  }
}

class AuditVerify final : public AuditSource {
 public:
  Options options() override {
    return Options{{"--file", "An export or an archive to check, or - for standard input", &file_},
                   {"--public-key", "A key from `audit key`. Repeat it for the keys of earlier master keys", &keys_},
                   {"--checkpoint", "A file with a checkpoint's event, which the log must still hold", &checkpoint_},
                   {"--head", "SEQ:HASH from an earlier check, which the log must still hold", &head_},
                   {"--all-signed", "Fail if any event follows the last signature", &all_signed_},
                   {"--part", "The file is one part of a log, such as a single archive", &part_}} +
           AuditSource::options();
  }

  Exit run() override {
    store::Verdict verdict = check(trust());
    // An empty file is what a failed export leaves.
    if (verdict.head.seq == 0 && !verdict.flaw && !file_.empty()) throw std::runtime_error(file_ + " holds no events");
    if (const store::Seq uncovered = unsigned_events(verdict); all_signed_ && !verdict.flaw && uncovered > 0)
      verdict.flaw = {.seq = verdict.head.seq + 1 - uncovered, .message = "is not covered by any signature"};
    const Exit exit = print_chain(verdict);
    if (exit == Exit::done) print_signatures(verdict);
    return exit;
  }

 private:
  [[nodiscard]] store::Trust trust() const {
    store::Trust trust{.witness = store::Link::parse(head_), .keys = keys_, .part = part_};
    if (!head_.empty() && !trust.witness)
      throw UsageError("--head: expected SEQ:HASH, as an earlier `audit verify` printed it");
    if (!std::ranges::all_of(keys_, transport::ed25519::is_public_key))
      throw UsageError("--public-key: expected ed25519: and 64 hex digits, as `audit key` prints it");
    if (all_signed_ && keys_.empty()) throw UsageError("--all-signed needs --public-key");
    if (part_ && file_.empty()) throw UsageError("--part needs --file");
    if (checkpoint_.empty()) return trust;

    if (trust.witness) throw UsageError("give --checkpoint or --head, not both");
    const auto text = config::read_file(checkpoint_);
    if (!text) throw UsageError(fmt::format("--checkpoint: cannot read {}: {}", checkpoint_, text.error()));
    const std::optional<store::Signed> found = store::Signed::of(*text);
    if (!found || !found->is_authentic()) throw UsageError("--checkpoint: not one event with a valid signature");
    if (!keys_.empty() && std::ranges::count(keys_, found->key) == 0)
      throw UsageError("--checkpoint: it is signed by none of the public keys");
    trust.witness = found->statement.head;
    trust.reached = found->statement.head.seq + 1;
    return trust;
  }

  store::Verdict check(const store::Trust& trust) {
    give_way_to_calls();
    store::ExportVerifier verifier(trust);
    if (!file_.empty()) {
      if (names_a_source()) throw UsageError("--file cannot be combined with --url, --config or --data");
      feed_file(file_, verifier);
    } else if (const auto config = local_config()) {
      return store::verify_store(*store::open_configured_to_read(*config), trust);
    } else {
      download("/v1/gateway/events/export",
               [&](std::string_view line) { return verifier.feed(line) && verifier.feed("\n"); });
    }
    return verifier.finish();
  }

  std::string file_;
  std::vector<std::string> keys_;
  std::string checkpoint_;
  std::string head_;
  bool all_signed_ = false;
  bool part_ = false;
};

class AuditBackup final : public AuditSource {
 public:
  Options options() override {
    Option data = config_.data_option();
    data.target = &client_.data;
    return {{"FILE", "The file to make", &file_, true}, config_.file_option(false), data};
  }

  Exit run() override {
    const std::optional<config::Config> config = local_config();
    if (config && !config->store.empty())
      throw std::runtime_error("this store is in PostgreSQL; back it up with pg_dump --format=custom --schema=mcpgate");
    give_way_to_calls();
    const Exit exit = print_chain(audit::back_up(config ? config->data_folder : config::default_data_folder(), file_));
    fmt::print(stderr, "The copy is {}. It holds neither the master key nor the archives; keep those too.\n", file_);
    return exit;
  }

 private:
  std::string file_;
};

class StoreMove final : public Command {
 public:
  Options options() override { return {config_.file_option(), config_.data_option()}; }

  Exit run() override {
    const std::optional<config::Config> config = config_.load();
    if (!config) return Exit::usage;
    if (config->store.empty()) throw UsageError("set gateway.store to the database that the store is to move to");
    store::postgres::move_from_sqlite(config->data_folder,
                                      {config->store, config->master_key, config->credentials.previous_keys});
    fmt::print(stderr, "The store is now in PostgreSQL. The old one in {} is left as it was, for you to delete.\n",
               config->data_folder.string());
    return print_chain(store::verify_store(*store::open_configured_to_read(*config)));
  }

 private:
  ConfigOptions config_;
};

}  // namespace

std::unique_ptr<Command> store_move_command() { return std::make_unique<StoreMove>(); }
std::unique_ptr<Command> audit_verify_command() { return std::make_unique<AuditVerify>(); }
std::unique_ptr<Command> audit_backup_command() { return std::make_unique<AuditBackup>(); }

}  // namespace mcpgate::cli
