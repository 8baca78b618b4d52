#pragma once

#include "proxy/api/context.hpp"
#include "proxy/auth/throttle.hpp"

namespace mcpgate::api {

// The one path under /v1 that needs no credential, since it is how people get theirs.
inline constexpr std::string_view sign_in_path = "/v1/gateway/sign_in";

// Thread-safe.
class SignIn {
 public:
  SignIn(store::Store& store, events::Journal& journal, events::Refusals& refusals)
      : store_(store), journal_(journal), refusals_(refusals) {}

  transport::Task<Answer> answer(const sessions::Snapshot& snapshot, transport::Exchange& exchange);

 private:
  transport::Task<Answer> redeem_grant(const sessions::Snapshot& snapshot, transport::Exchange& exchange,
                                       const config::People& people, json::Value body);
  Answer refuse(const transport::Exchange& exchange, int status, std::string message);

  store::Store& store_;
  events::Journal& journal_;
  events::Refusals& refusals_;
  auth::Throttle throttle_{std::chrono::milliseconds(200), 50};
};

}  // namespace mcpgate::api
