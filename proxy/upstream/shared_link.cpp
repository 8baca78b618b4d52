#include "proxy/upstream/shared_link.hpp"

#include <algorithm>

#include "mcp/json/writer.hpp"
#include "proxy/upstream/direct_link.hpp"

namespace mcpgate::upstream {
namespace {

using transport::Loop;
using transport::Task;

// No client capabilities are declared, so the only rounds are empty ones.
class MutePeer : public Peer {
 public:
  Task<std::expected<std::string, std::string>> provide(std::string /*input_requests*/,
                                                        transport::Cancellation& /*withdrawn*/) final {
    co_return "{}";
  }
};

// A peer on its own loop, as the shared connection's loop reaches it.
struct Recipient {
  Loop::Handle loop;
  std::weak_ptr<Peer> peer;

  void tell_of_eviction() const {
    loop.post([to = peer] {
      if (const std::shared_ptr<Peer> alive = to.lock()) alive->note_eviction();
    });
  }

  void send(std::string_view method, std::string_view params) const {
    auto deliver = [to = peer, method = std::string(method), params = std::string(params)] {
      if (const std::shared_ptr<Peer> alive = to.lock()) alive->notify(method, params);
    };
    // On one loop the reply takes no hop, and must not overtake the notification.
    if (loop.is_current()) return deliver();
    loop.post(std::move(deliver));
  }
};

// Progress is all that provably belongs to one caller: a log line may tell of anyone's request.
class ProgressOnly final : public MutePeer {
 public:
  explicit ProgressOnly(Recipient owner) : owner_(std::move(owner)) {}
  void notify(std::string_view method, std::string_view params) override {
    if (method == "notifications/progress") owner_.send(method, params);
  }

 private:
  Recipient owner_;
};

// One link's part in the shared connection. Its sets are touched on that connection's loop only.
struct Member {
  Recipient listener;
  Uris subscriptions;
  std::set<std::shared_ptr<transport::Cancellation>> running;
  bool gone = false;
};

// An update may name a part of the resource that was subscribed to.
bool covers(std::string_view subscribed, std::string_view updated) {
  if (!updated.starts_with(subscribed)) return false;
  return updated.size() == subscribed.size() || subscribed.ends_with('/') || updated[subscribed.size()] == '/';
}

}  // namespace

class SharedConnection final : public MutePeer {
 public:
  explicit SharedConnection(Loop& home) : loop(home), handle(home) {}

  void notify(std::string_view method, std::string_view params) override {
    const bool is_update = method == "notifications/resources/updated";
    if (!is_update && !method.ends_with("/list_changed")) return;
    const json::Document document = json::Document::trusted(std::string(params.empty() ? "{}" : params));
    const auto is_covered = [&](const std::string& uri) { return covers(uri, document["uri"].string()); };
    for (const std::shared_ptr<Member>& member : members) {
      if (!is_update || std::ranges::any_of(member->subscriptions, is_covered)) member->listener.send(method, params);
    }
  }

  void note_eviction() override {
    for (const std::shared_ptr<Member>& member : members) member->listener.tell_of_eviction();
  }

  Task<Outcome<mcp::Reply>> request(Member& member, Request request) {
    const std::string uri = uri_of(request);
    if (request.method == "resources/unsubscribe" && !drop(member, uri)) co_return mcp::Reply::result("{}");
    // A subscription is counted before the answer, so that another member's leaving cannot end it meanwhile.
    const bool added =
        request.method == "resources/subscribe" && !member.gone && member.subscriptions.insert(uri).second;
    if (added) ++subscribers_[uri];
    Outcome<mcp::Reply> reply = co_await link->request(std::move(request));
    if (added && (!reply || reply->is_error)) drop(member, uri);
    co_return reply;
  }

  static Task<> leave(std::shared_ptr<SharedConnection> shared, std::shared_ptr<Member> member) {
    member->gone = true;
    shared->members.erase(member);
    for (const auto& cancellation : std::set(member->running)) cancellation->request();
    for (const std::string& uri : Uris(member->subscriptions)) {
      const json::Document params = json::Document::trusted(json::Object().string("uri", uri).take());
      // Nobody is left to tell of a failure, and updates go to subscribers only.
      std::ignore = co_await shared->request(*member, {.method = "resources/unsubscribe", .params = params.root()});
    }
  }

  Loop& loop;
  Loop::Handle handle;
  std::shared_ptr<DirectLink> link;
  std::set<std::shared_ptr<Member>> members;

 private:
  // Whether the member was the last subscriber.
  bool drop(Member& member, const std::string& uri) {
    return member.subscriptions.erase(uri) != 0 && --subscribers_[uri] == 0 && subscribers_.erase(uri) != 0;
  }

  std::map<std::string, std::size_t> subscribers_;
};

namespace {

class SharedLink final : public Link {
 public:
  SharedLink(std::shared_ptr<SharedConnection> shared, std::weak_ptr<Peer> listener)
      : shared_(std::move(shared)),
        member_(std::make_shared<Member>(Recipient{Loop::Handle(Loop::current()), std::move(listener)})) {
    shared_->handle.post([shared = shared_, member = member_] { shared->members.insert(member); });
  }

  ~SharedLink() override {
    shared_->handle.post(
        [shared = shared_, member = member_] { transport::spawn(SharedConnection::leave(shared, member)); });
  }

  Task<Outcome<std::shared_ptr<const Greeting>>> open() override {
    return visit<std::shared_ptr<const Greeting>>(
        shared_, member_, {}, [](SharedConnection& shared, Member&, const Request&) { return shared.link->open(); });
  }

  Task<Outcome<mcp::Reply>> request(Request request) override {
    if (request.method == "logging/setLevel") return accept_locally();
    return visit<mcp::Reply>(
        shared_, member_, std::move(request),
        [](SharedConnection& shared, Member& member, Request sent) { return shared.request(member, std::move(sent)); });
  }

  Task<Outcome<mcp::Reply>> call_tool(Permit permit, Request request) override {
    return visit<mcp::Reply>(shared_, member_, std::move(request),
                             [permit = std::move(permit)](SharedConnection& shared, Member&, Request sent) mutable {
                               return shared.link->call_tool(std::move(permit), std::move(sent));
                             });
  }

  Task<Outcome<std::vector<mcp::Reply>>> list(Request request) override {
    return visit<std::vector<mcp::Reply>>(
        shared_, member_, std::move(request),
        [](SharedConnection& shared, Member&, Request sent) { return shared.link->list(std::move(sent)); });
  }

  // One caller cannot speak for the connection.
  void notify(std::string_view /*method*/, std::string_view /*params*/) override {}

  [[nodiscard]] std::shared_ptr<const Greeting> greeting() const override { return shared_->link->greeting(); }
  [[nodiscard]] std::uint64_t tools_epoch() const override { return shared_->link->tools_epoch(); }
  [[nodiscard]] std::shared_ptr<void> keep() override { return shared_->link->keep(); }

 private:
  static Task<Outcome<mcp::Reply>> accept_locally() { co_return mcp::Reply::result("{}"); }

  // Runs the action on the shared connection's loop, with the caller's cancellation and progress carried across.
  template <typename T, typename Action>
  static Task<Outcome<T>> visit(std::shared_ptr<SharedConnection> shared, std::shared_ptr<Member> member,
                                Request request, Action action) {
    Loop& home = Loop::current();
    const auto cancellation = std::make_shared<transport::Cancellation>();
    transport::Cancellation* const caller = std::exchange(request.cancellation, cancellation.get());
    if (caller != nullptr) {
      if (caller->requested()) cancellation->request();
      caller->set_handler([&] { shared->handle.post([cancellation] { cancellation->request(); }); });
    }
    // The caller's peer is held here, so that it is never destroyed on another loop.
    const std::shared_ptr<Peer> peer = std::move(request.peer);
    request.peer = std::make_shared<ProgressOnly>(peer ? Recipient{Loop::Handle(home), peer} : member->listener);
    request.capabilities = request.log_level = {};

    co_await shared->loop.enter();
    if (member->gone) cancellation->request();
    member->running.insert(cancellation);
    std::optional<Outcome<T>> outcome;
    std::exception_ptr failure;
    try {
      outcome = co_await action(*shared, *member, std::move(request));
    } catch (...) {
      failure = std::current_exception();
    }
    member->running.erase(cancellation);
    co_await home.enter();

    if (caller != nullptr) caller->clear_handler();
    if (failure) std::rethrow_exception(failure);
    co_return *std::move(outcome);
  }

  std::shared_ptr<SharedConnection> shared_;
  std::shared_ptr<Member> member_;
};

}  // namespace

std::shared_ptr<SharedConnection> shared_connection(Loop& loop, std::shared_ptr<ServerState> server,
                                                    ClientProfile profile) {
  auto shared = std::make_shared<SharedConnection>(loop);
  shared->link = DirectLink::create(loop, std::move(server), std::make_shared<LinkState>(std::move(profile), shared));
  return shared;
}

std::shared_ptr<Link> shared_link(std::shared_ptr<SharedConnection> shared, std::weak_ptr<Peer> listener) {
  return std::make_shared<SharedLink>(std::move(shared), std::move(listener));
}

}  // namespace mcpgate::upstream
