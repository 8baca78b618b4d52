#include "proxy/audit/backup.hpp"

#include "proxy/audit/draft_file.hpp"
#include "proxy/store/sqlite/backup.hpp"
#include "proxy/store/sqlite/connection.hpp"
#include "proxy/store/sqlite/folder.hpp"

namespace mcpgate::audit {

store::Verdict back_up(const std::filesystem::path& data_folder, const std::filesystem::path& file) {
  namespace sqlite = store::sqlite;
  if (exists(file)) throw std::runtime_error(file.string() + " exists already");
  sqlite::open_to_read(data_folder);  // says what is wrong with a folder that holds no store
  DraftFile draft(file);
  sqlite::make_backup(data_folder / sqlite::database_name, draft.path());
  store::Verdict verdict = store::verify_store(*sqlite::connect(draft.path(), sqlite::Access::read));
  draft.publish();
  return verdict;
}

}  // namespace mcpgate::audit
