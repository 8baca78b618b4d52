#include "policy/auto/packs/load.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json/parse.hpp>
#include <optional>

#include "mcp/json/writer.hpp"
#include "mcp/schema/validator.hpp"
#include "policy/auto/packs/lists.hpp"
#include "policy/auto/packs/pack.hpp"
#include "policy/auto/packs/packs.hpp"
#include "policy/auto/shell/shell.hpp"
#include "policy/auto/shell/table.hpp"
#include "policy/auto/words/word_packs.hpp"
#include "policy/decision.hpp"

namespace mcpgate::policy {
namespace {

const schema::Validator& pack_schema() {
  static const auto validator = [] {
    const auto files = packs::embedded_files();
    const auto text = std::ranges::find(files, "schemas", &packs::EmbeddedFile::section)->text;
    return schema::Validator::compile(json::Document::trusted(std::string(text)).root()).value();
  }();
  return *validator;
}

// As the first call of a session, in a workspace, with no message from the user.
std::string fault_of_example(std::string_view command, std::string_view expected, const AutoSettings& settings) {
  Analysis analysis;
  analyse_shell(command, settings, {.local = true, .cwd = "/workspace", .extra_workspace = "/workspace"}, analysis);
  const Finding& worst = *std::ranges::max_element(analysis.findings, {}, &Finding::risk);
  const Reach reach = reach_of(worst.risk);
  const auto verdict = reach == Reach::severe    ? Permission::deny
                       : reach == Reach::outward ? Permission::ask
                                                 : Permission::allow;
  if (name_of(verdict) == expected) return "";
  return fmt::format("the example {} gives {} ({}), not {}", json::quote(command), name_of(verdict), worst.id,
                     expected);
}

// One file at a time, to say which of them has the fault.
std::optional<PackFault> add_words(Packs& packs) {
  std::vector<boost::json::value> verbs;
  std::vector<boost::json::value> languages;
  for (std::size_t i = 0; i < packs.files.size(); ++i) {
    const auto& file = packs.files[i].as_object();
    if (file.contains("verbs")) verbs.push_back(file.at("verbs"));
    if (file.contains("languages")) languages.push_back(file.at("languages"));
    if (!file.contains("verbs") && !file.contains("languages")) continue;
    auto lexicon = compile_lexicon(verbs, languages);
    if (!lexicon) return PackFault{i, std::move(lexicon.error())};
    packs.lexicon = *std::move(lexicon);
  }
  return std::nullopt;
}

}  // namespace

std::expected<std::shared_ptr<const Packs>, std::vector<PackFault>> load_packs(std::span<const json::Value> files) {
  std::vector<PackFault> faults;
  auto packs = std::make_shared<Packs>();
  boost::json::parse_options hand_written;
  hand_written.allow_comments = hand_written.allow_trailing_commas = true;
  for (std::size_t i = 0; i < files.size(); ++i) {
    for (const schema::Violation& found : pack_schema().validate(files[i]))
      faults.push_back(
          {i, found.pointer.empty() ? found.message : fmt::format("{}: {}", found.pointer, found.message)});
    if (!faults.empty()) continue;
    const auto& file = packs->files.emplace_back(boost::json::parse(files[i].raw(), {}, hand_written));
    if (const auto* lists = file.as_object().if_contains("lists")) {
      if (auto fault = Lists({*lists}).fault(); !fault.empty()) faults.push_back({i, std::move(fault)});
    }
  }
  if (!faults.empty()) return std::unexpected(std::move(faults));
  if (auto added = packs->section("lists"); !added.empty())
    packs->lists = std::make_shared<const Lists>(std::move(added));
  if (auto added = packs->section("programs"); !added.empty())
    packs->programs = std::make_shared<const shell::Catalog>(std::move(added));
  if (auto fault = add_words(*packs)) return std::unexpected(std::vector{*std::move(fault)});

  const AutoSettings settings{.packs = packs};
  for (std::size_t i = 0; i < files.size(); ++i) {
    for (const auto verdict : files[i]["examples"].members()) {
      for (const auto command : verdict.value.elements()) {
        if (auto fault = fault_of_example(command.string(), verdict.key, settings); !fault.empty())
          faults.push_back({i, std::move(fault)});
      }
    }
  }
  if (!faults.empty()) return std::unexpected(std::move(faults));
  return packs;
}

}  // namespace mcpgate::policy
