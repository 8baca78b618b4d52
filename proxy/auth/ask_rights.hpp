#pragma once

#include <string_view>

#include "policy/approvers.hpp"
#include "proxy/auth/identity.hpp"

// What someone may do about an ask that `caller` made, or about a standing approval that came of one.
namespace mcpgate::auth {

// To allow it, reveal its input or grant a standing approval. Being an admin does not stand in for being named.
inline bool may_approve(const Identity& identity, const policy::Approvers& approvers, std::string_view caller) {
  if (!approvers.quorums.empty() && identity.actor.principal == caller) return false;
  if (approvers.empty()) return identity.may({Role::approver});
  return identity.may({Role::approver, Role::person}) &&
         approvers.include(identity.actor.principal, identity.actor.groups, caller);
}

// To deny it or revoke the standing approval, which lets nothing run.
inline bool may_refuse(const Identity& identity, const policy::Approvers& approvers, std::string_view caller) {
  return identity.may({Role::admin}) || may_approve(identity, approvers, caller);
}

// An auditor can read it in the log anyway.
inline bool may_see(const Identity& identity, const policy::Approvers& approvers, std::string_view caller) {
  return identity.may({Role::auditor}) || may_approve(identity, approvers, caller);
}

}  // namespace mcpgate::auth
