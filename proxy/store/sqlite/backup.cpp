#include "proxy/store/sqlite/backup.hpp"

#include <sqlite3.h>

#include <stdexcept>

#include "proxy/store/store.hpp"

namespace mcpgate::store::sqlite {

void copy_database(const Database& source, const std::filesystem::path& to) {
  Database copy(to, Access::write);
  copy.execute("PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = OFF");
  // In one step, since a copy in several starts again whenever the gateway writes.
  sqlite3_backup* const backup = sqlite3_backup_init(copy.handle(), "main", source.handle(), "main");
  if (backup == nullptr) throw std::runtime_error(sqlite3_errmsg(copy.handle()));
  const int status = sqlite3_backup_step(backup, -1);
  sqlite3_backup_finish(backup);
  if (status != SQLITE_DONE) throw std::runtime_error(std::string("the copy failed: ") + sqlite3_errstr(status));
  // The copy has the store's WAL mode, which shows only once it is read.
  copy.number("PRAGMA user_version");
  copy.execute("PRAGMA journal_mode = DELETE");
}

void make_backup(const std::filesystem::path& from, const std::filesystem::path& to) {
  const std::string time = format_time(now());
  const Database source(from, Access::read);
  sqlite3_busy_timeout(source.handle(), 5000);
  copy_database(source, to);
  Database copy(to, Access::write);
  Statement mark(copy, "REPLACE INTO state VALUES (?, ?, '', 0, ?)");
  mark.run().bind(backup_mark_table).bind(backup_mark_key).bind(Blob{time}).step();
}

}  // namespace mcpgate::store::sqlite
