#pragma once

#include <filesystem>

#include "proxy/store/sqlite/database.hpp"

namespace mcpgate::store::sqlite {

// Copies one state of a database, which may be in use, into an empty file.
void copy_database(const Database& source, const std::filesystem::path& to);
// Likewise, and marks the copy, so that a gateway which starts on it knows that it is one.
void make_backup(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace mcpgate::store::sqlite
