#pragma once

#include <span>
#include <string_view>

#include "proxy/api/context.hpp"

namespace mcpgate::service {

struct Runtime;

struct Route {
  std::string_view method;
  std::string_view pattern;  // {} stands for one segment
  auth::Roles roles;         // any one of them
  transport::Task<api::Answer> (*handler)(Runtime&, api::Context&);
  // Among replicas: on the one that it reaches, the owner of the path's session, or the one with the logins under way.
  // `at_once` is anywhere too, but does not first wait for a database that may have stalled.
  enum class Served : std::uint8_t { anywhere, at_once, with_session, with_logins };
  Served served = Served::anywhere;
};

// Every route under /v1.
std::span<const Route> routes();

}  // namespace mcpgate::service
