#pragma once

#include <boost/json/value.hpp>
#include <string>
#include <vector>

#include "policy/auto/packs/word_list.hpp"
#include "policy/auto/settings.hpp"

namespace mcpgate::policy {

// The `lists` of all packs, joined. docs/schemas/pack.schema.json says what each one means.
struct Lists {
  // `added` are an operator's sections, which the schema accepts.
  explicit Lists(std::vector<boost::json::value> added);
  // Of the first list whose expressions do not compile. Empty if there is none.
  [[nodiscard]] std::string fault() const;

  // Files and folders
  PathList secret_paths, kernel_paths, persistence_paths, host_config_paths, startup_paths, repository_paths,
      temporary_paths, plain_device_paths, device_paths, log_paths, system_paths, host_note_paths, host_reading_paths;
  WordList secret_names, public_names, open_settings, system_trees, system_subtrees, shared_temporary_names,
      program_folders, toolchain_scripts, build_output, likely_build_output, source_folders, scratch_names;

  // Command lines
  WordList read_verbs, delete_verbs, grant_verbs, run_verbs, secret_verbs, publish_verbs, weak_read_verbs, saving_verbs,
      verbs_also_nouns, heavy_nouns, secret_nouns, shell_variables, program_variables, plain_variables,
      secret_variables, outward_task_words, doubtful_task_words, local_task_words, test_words, outward_modules,
      flag_variables, plain_flags, folder_variables;

  // Source code and build files
  WordList pure_names, running_names, evaluating_names, fetching_names, decoding_names, connecting_names,
      tree_removing_names, inert_files, shell_files, recipe_files, task_files, task_keys, backquote_files,
      package_lists, self_installing_lists;
  SignList package_signs, network_signs, credential_signs, outside_signs, hiding_signs, spawn_signs, deletion_signs,
      file_signs;
  SignList any_signs;  // all of them but `package_signs`, so that most text is read only once

 private:
  std::vector<boost::json::value> sections_;
};

const Lists& lists_of(const AutoSettings& settings);

}  // namespace mcpgate::policy
