#include "proxy/config/store_url.hpp"

#include "proxy/config/expander.hpp"
#include "proxy/config/files.hpp"
#include "proxy/config/source_file.hpp"
#include "transport/url.hpp"

namespace mcpgate::config {
namespace {

std::string without_login(std::string_view url) {
  url.remove_prefix(url.find('@') + 1);
  const std::size_t query = std::min(url.find('?'), url.size());
  std::string rest(url.substr(0, query));
  for (const std::string_view parameter : transport::split(url.substr(std::min(query + 1, url.size())), '&')) {
    if (!parameter.starts_with("user=") && !parameter.starts_with("password=")) rest.append("&").append(parameter);
  }
  return rest;
}

}  // namespace

std::optional<std::string> current_store_url(const std::filesystem::path& config_file) {
  const auto file = SourceFile::read(config_file);
  if (!file) return {};
  json::Reader reader;
  return Expander(reader, absolute_path(config_file).parent_path()).text(file->document["gateway"]["store"]);
}

bool is_same_store(std::string_view left, std::string_view right) {
  return without_login(left) == without_login(right);
}

}  // namespace mcpgate::config
