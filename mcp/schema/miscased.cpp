#include "mcp/schema/miscased.hpp"

#include <algorithm>
#include <unordered_set>

#include "mcp/key_case.hpp"

namespace mcpgate::schema {
namespace {

// The first name in the whole schema that is another spelling of `key` and passes `test`.
template <typename Test>
std::string_view other_spelling(const Program& program, std::string_view key, const Test& test) {
  const auto [begin, end] = program.spellings.equal_range(case_blind_hash(key));
  for (auto entry = begin; entry != end; ++entry) {
    const std::string_view name = entry->second;
    if (name != key && mcp::fold_case(name) == mcp::fold_case(key) && test(name)) return name;
  }
  return {};
}

// Nearly every call is cleared by this, with no need to work out which schemas apply where.
bool has_suspect(const Program& program, json::Value value) {
  const auto suspect = [&](json::Member member) {
    return !other_spelling(program, member.key, [](std::string_view) { return true; }).empty() ||
           has_suspect(program, member.value);
  };
  return value.size() > 0 &&
         (std::ranges::any_of(value.members(), suspect) ||
          std::ranges::any_of(value.elements(), [&](json::Value element) { return has_suspect(program, element); }));
}

class Search {
 public:
  Search(const Program& program, mcp::WorkBudget& budget) : program_(program), budget_(budget) {}

  Findings run(json::Value instance) {
    visit(closure({&program_.nodes.front()}), instance);
    if (budget_.exhausted() && findings_.empty()) findings_.push_back({.problem = Problem::limit, .at = instance});
    return std::move(findings_);
  }

 private:
  // With every schema that these may apply to the same value.
  const Nodes& closure(Nodes seeds) {
    std::erase(seeds, nullptr);
    const auto [entry, fresh] = closures_.try_emplace(seeds);
    Nodes& all = entry->second;
    std::unordered_set<const Node*> known;
    while (fresh && !seeds.empty() && !budget_.exhausted()) {
      const Node* const node = seeds.back();
      seeds.pop_back();
      budget_.charge(8);
      if (!known.insert(node).second) continue;
      all.push_back(node);
      std::ranges::copy(applied_in_place(*node), std::back_inserter(seeds));
      if (!node->logic || node->logic->dynamic_default == nullptr) continue;
      budget_.charge(std::ssize(program_.anchors));
      for (const DynamicAnchors& anchors : program_.anchors) {
        if (const auto target = anchors.find(node->logic->dynamic_name); target != anchors.end())
          seeds.push_back(target->second);
      }
    }
    return all;
  }

  Nodes member_schemas(const Nodes& schemas, std::string_view key) {
    Nodes inner;
    for (const Node* schema : schemas) {
      const std::size_t before = inner.size();
      if (const ObjectRules* const rules = schema->object.get()) {
        const Property* const property = rules->find(key);
        if (property != nullptr && property->schema != nullptr) inner.push_back(property->schema);
        for (const auto& [pattern, node] : rules->patterns) {
          if (pattern->search(key, budget_).value_or(true)) inner.push_back(node);
        }
        if (inner.size() == before) inner.push_back(rules->additional);
      }
      inner.push_back(schema->unevaluated_properties);
    }
    return inner;
  }

  static Nodes element_schemas(const Nodes& schemas, std::size_t index) {
    Nodes inner;
    for (const Node* schema : schemas) {
      inner.push_back(schema->unevaluated_items);
      if (const ArrayRules* const rules = schema->array.get()) {
        inner.insert(inner.end(), {index < rules->prefix.size() ? rules->prefix[index] : rules->rest, rules->contains});
      }
    }
    return inner;
  }

  bool goes_on(const Nodes& schemas) {
    budget_.charge(std::ssize(schemas));
    return !schemas.empty() && !budget_.exhausted() && findings_.size() < max_findings;
  }

  void visit(const Nodes& schemas, json::Value value) {
    const auto declared = [&](std::string_view name) {
      return std::ranges::any_of(schemas,
                                 [&](const Node* node) { return node->object && node->object->find(name) != nullptr; });
    };
    for (const auto [key, inner] : value.members()) {
      if (!goes_on(schemas)) return;
      if (const std::string_view meant = declared(key) ? "" : other_spelling(program_, key, declared); !meant.empty()) {
        findings_.push_back({.problem = Problem::miscased, .at = value, .name = key, .other_name = meant});
      }
      if (inner.size() > 0) visit(closure(member_schemas(schemas, key)), inner);
    }
    std::size_t index = 0;
    for (const json::Value inner : value.elements()) {
      if (!goes_on(schemas)) return;
      if (inner.size() > 0) visit(closure(element_schemas(schemas, index)), inner);
      ++index;
    }
  }

  const Program& program_;
  mcp::WorkBudget& budget_;
  std::map<Nodes, Nodes> closures_;
  Findings findings_;
};

}  // namespace

std::size_t case_blind_hash(std::string_view name) {
  std::size_t hash = 0;
  const auto add = [&](char c) { hash = (hash * 131) + (static_cast<unsigned char>(c) | 0x20U); };
  if (std::ranges::all_of(name, [](char c) { return static_cast<unsigned char>(c) < 0x80; })) {
    std::ranges::for_each(name, add);
  } else {
    std::ranges::for_each(mcp::fold_case(name), add);
  }
  return hash;
}

Findings find_miscased(const Program& program, json::Value instance, mcp::WorkBudget& budget) {
  if (program.spellings.empty() || !has_suspect(program, instance)) return {};
  return Search(program, budget).run(instance);
}

}  // namespace mcpgate::schema
