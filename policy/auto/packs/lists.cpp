#include "policy/auto/packs/lists.hpp"

#include <array>

#include "policy/auto/packs/pack.hpp"
#include "policy/auto/packs/packs.hpp"

namespace mcpgate::policy {
namespace {

template <typename List>
using Named = std::pair<std::string_view, List Lists::*>;

constexpr auto path_lists = std::to_array<Named<PathList>>({{"secret_paths", &Lists::secret_paths},
                                                            {"kernel_paths", &Lists::kernel_paths},
                                                            {"persistence_paths", &Lists::persistence_paths},
                                                            {"host_config_paths", &Lists::host_config_paths},
                                                            {"startup_paths", &Lists::startup_paths},
                                                            {"repository_paths", &Lists::repository_paths},
                                                            {"temporary_paths", &Lists::temporary_paths},
                                                            {"plain_device_paths", &Lists::plain_device_paths},
                                                            {"device_paths", &Lists::device_paths},
                                                            {"log_paths", &Lists::log_paths},
                                                            {"system_paths", &Lists::system_paths},
                                                            {"host_note_paths", &Lists::host_note_paths},
                                                            {"host_reading_paths", &Lists::host_reading_paths}});
constexpr auto word_lists = std::to_array<Named<WordList>>({{"secret_names", &Lists::secret_names},
                                                            {"public_names", &Lists::public_names},
                                                            {"open_settings", &Lists::open_settings},
                                                            {"system_trees", &Lists::system_trees},
                                                            {"system_subtrees", &Lists::system_subtrees},
                                                            {"shared_temporary_names", &Lists::shared_temporary_names},
                                                            {"program_folders", &Lists::program_folders},
                                                            {"toolchain_scripts", &Lists::toolchain_scripts},
                                                            {"build_output", &Lists::build_output},
                                                            {"likely_build_output", &Lists::likely_build_output},
                                                            {"source_folders", &Lists::source_folders},
                                                            {"scratch_names", &Lists::scratch_names},
                                                            {"read_verbs", &Lists::read_verbs},
                                                            {"delete_verbs", &Lists::delete_verbs},
                                                            {"grant_verbs", &Lists::grant_verbs},
                                                            {"run_verbs", &Lists::run_verbs},
                                                            {"secret_verbs", &Lists::secret_verbs},
                                                            {"publish_verbs", &Lists::publish_verbs},
                                                            {"weak_read_verbs", &Lists::weak_read_verbs},
                                                            {"saving_verbs", &Lists::saving_verbs},
                                                            {"verbs_also_nouns", &Lists::verbs_also_nouns},
                                                            {"heavy_nouns", &Lists::heavy_nouns},
                                                            {"secret_nouns", &Lists::secret_nouns},
                                                            {"shell_variables", &Lists::shell_variables},
                                                            {"program_variables", &Lists::program_variables},
                                                            {"plain_variables", &Lists::plain_variables},
                                                            {"secret_variables", &Lists::secret_variables},
                                                            {"outward_task_words", &Lists::outward_task_words},
                                                            {"doubtful_task_words", &Lists::doubtful_task_words},
                                                            {"local_task_words", &Lists::local_task_words},
                                                            {"test_words", &Lists::test_words},
                                                            {"outward_modules", &Lists::outward_modules},
                                                            {"flag_variables", &Lists::flag_variables},
                                                            {"plain_flags", &Lists::plain_flags},
                                                            {"folder_variables", &Lists::folder_variables},
                                                            {"pure_names", &Lists::pure_names},
                                                            {"evaluating_names", &Lists::evaluating_names},
                                                            {"running_names", &Lists::running_names},
                                                            {"fetching_names", &Lists::fetching_names},
                                                            {"decoding_names", &Lists::decoding_names},
                                                            {"connecting_names", &Lists::connecting_names},
                                                            {"tree_removing_names", &Lists::tree_removing_names},
                                                            {"inert_files", &Lists::inert_files},
                                                            {"shell_files", &Lists::shell_files},
                                                            {"recipe_files", &Lists::recipe_files},
                                                            {"task_keys", &Lists::task_keys},
                                                            {"backquote_files", &Lists::backquote_files},
                                                            {"task_files", &Lists::task_files},
                                                            {"package_lists", &Lists::package_lists},
                                                            {"self_installing_lists", &Lists::self_installing_lists}});
constexpr auto sign_lists = std::to_array<Named<SignList>>({{"package_signs", &Lists::package_signs},
                                                            {"network_signs", &Lists::network_signs},
                                                            {"credential_signs", &Lists::credential_signs},
                                                            {"outside_signs", &Lists::outside_signs},
                                                            {"hiding_signs", &Lists::hiding_signs},
                                                            {"spawn_signs", &Lists::spawn_signs},
                                                            {"deletion_signs", &Lists::deletion_signs},
                                                            {"file_signs", &Lists::file_signs}});

}  // namespace

Lists::Lists(std::vector<boost::json::value> added) : sections_(packs::built_in("lists")) {
  std::ranges::move(added, std::back_inserter(sections_));
  for (const boost::json::value& section : sections_) {
    const auto fill = [&](const auto& table) {
      for (const auto& [name, member] : table) {
        for (const auto word : packs::words_at(section, name)) (this->*member).add(word);
      }
    };
    fill(path_lists);
    fill(word_lists);
    fill(sign_lists);
    for (const auto& [name, member] : sign_lists) {
      if (member == &Lists::package_signs) continue;
      for (const auto expression : packs::words_at(section, name)) any_signs.add(expression);
    }
  }
}

std::string Lists::fault() const {
  for (const auto& [name, member] : sign_lists) {
    if (const auto fault = (this->*member).fault(); !fault.empty()) return "/lists/" + std::string(name) + ": " + fault;
  }
  return any_signs.fault();
}

const Lists& lists_of(const AutoSettings& settings) {
  if (settings.packs && settings.packs->lists) return *settings.packs->lists;
  static const Lists built_in({});
  return built_in;
}

}  // namespace mcpgate::policy
