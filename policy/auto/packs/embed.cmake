# Writes the packs in FILES to OUTPUT, as the source of packs::embedded_files().
set(rows "")
foreach(path IN LISTS FILES)
  cmake_path(GET path PARENT_PATH folder)
  cmake_path(GET folder FILENAME section)
  cmake_path(GET path FILENAME name)
  file(READ ${path} text)
  string(APPEND rows "{\"${section}\", \"${name}\", R\"pack(${text})pack\"sv},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"policy/auto/packs/pack.hpp\"
namespace mcpgate::policy::packs {
using namespace std::string_view_literals;
std::span<const EmbeddedFile> embedded_files() {
static const std::vector<EmbeddedFile> files{\n${rows}};
return files;
}
}
")
