#include "connectors/canal/connector.h"

#include <utility>

#include "base/guarded.h"
#include "base/strings.h"
#include "connectors/canal/inspector.h"
#include "connectors/canal/listener.h"
#include "formats/time_zone_option.h"

namespace levada::canal {
namespace {

constexpr std::uint16_t kDefaultPort = 11111;
constexpr std::size_t kLargestWindow = 1 << 30;

class CanalService final : public Service {
 public:
  CanalService(std::shared_ptr<Listener> listener, DestinationSettings settings)
      : listener_(std::move(listener)), settings_(std::move(settings)) {}

  Result<void> Serve(const ServiceRun& run) override {
    const std::shared_ptr<Listener> listener = LEVADA_TRY(listener_->InService(settings_.name));
    const auto destination = std::make_shared<Destination>(settings_, run);
    const Result<void> served = Guarded([&]() -> Result<void> {
      LEVADA_TRY(destination->Open());
      LEVADA_TRY(listener->Offer(settings_.name, destination));
      return destination->Watch();
    });
    const Result<void> closed = destination->Close();
    listener->Withdraw(settings_.name);
    return served ? closed : served;
  }

  [[nodiscard]] std::unique_ptr<ServiceInspector> Inspect() const override {
    return MakeInspector(listener_->address(), settings_);
  }

 private:
  const std::shared_ptr<Listener> listener_;
  const DestinationSettings settings_;
};

Result<std::map<ClientId, FormerClient>> ParseFormerClients(const Setting& clients) {
  const Error malformed = Fail(ErrorKind::kConfig, "takes a map from client ids to maps of start and filter");
  if (clients.shape != Setting::Shape::kMap) return malformed;
  std::map<ClientId, FormerClient> parsed;
  for (const Setting& client : clients.children) {
    const auto id = ParseNumber<ClientId>(client.key);
    if (!id || client.shape != Setting::Shape::kMap) return malformed;
    FormerClient& former = parsed[*id];
    for (const Setting& member : client.children) {
      if (member.shape != Setting::Shape::kText || (member.key != "start" && member.key != "filter"))
        return malformed;
      (member.key == "start" ? former.start : former.filter) = member.text;
    }
    LEVADA_TRY(RegexList::Parse(former.filter).While("the filter of {}", *id));
  }
  return parsed;
}

class CanalConnector final : public ServiceConnector {
 public:
  void Declare(OptionSet& options) override {
    options.Add("user", &listening_.credentials.user, "The name that clients must give. By default any.");
    options.Add("password", &password_, "The password that clients must give.");
    options.Add("hashed_password", &hashed_password_, "The same as Canal's canal.passwd holds it.");
    options.Add(
        "allow_anonymous", &allow_anonymous_,
        "Whether to listen beyond loopback with no password, so that all who reach the port can read.");
    destination_.entries.Declare(options);
    DeclareTimeZone(options, &destination_.zone);
    options.AddChoice("batch_mode", &destination_.batch_mode, {"memsize", "itemsize"},
                      "Whether a client's batch size counts units of bytes, or entries.");
    options.AddInteger("batch_unit", &destination_.batch_unit, 1, kLargestWindow,
                       "The bytes in such a unit.");
    options.Add("ddl_isolation", &destination_.ddl_isolation,
                "Whether each table's DDL is a batch of its own.");
    options.Add("window", &destination_.window,
                "The memory for one client's entries that are not acknowledged.");
    options.AddInteger("max_clients", &destination_.max_clients, 1, 1024,
                       "How many client ids it takes. Each reads the source for itself.");
    options.AddInteger("max_connections", &listening_.max_connections, 1, 65536,
                       "How many connections the port takes at once.");
    options.Add("auth_timeout", &listening_.auth_timeout, "How long a connection has to authenticate.");
    options.Add("idle_timeout", &listening_.idle_timeout,
                "How long a connection may be silent, unless its client asks for less.");
    options.AddNested(
        "former_clients", "{ID: {start: START, filter: REGEX}}", "",
        [this](const Setting& clients) -> Result<void> {
          destination_.former_clients = LEVADA_TRY(ParseFormerClients(clients));
          return {};
        },
        "Clients to take over from another server. Counts only on the very first start.");
  }

  Result<std::unique_ptr<Service>> Make(const Url& url, const PipelineContext& context) override {
    const std::vector<std::string_view> path = SplitList(url.path, '/');
    if (url.hosts.size() != 1 || path.size() != 1) {
      return Fail(ErrorKind::kConfig, "a canal URL names one address and one destination")
          .Hint("write canal://127.0.0.1:11111/example");
    }
    if (destination_.window.bytes == 0 || destination_.window.bytes > kLargestWindow)
      return Fail(ErrorKind::kConfig, "window must be more than 0 and at most 1GiB");
    destination_.name = path.front();
    destination_.state_directory = context.state_directory;
    LEVADA_TRY(SetCredentials(url));

    const Url::Host& host = url.hosts.front();
    const Address address = LEVADA_TRY(
        Address::Resolve(host.name.empty() ? "0.0.0.0" : host.name, host.port.value_or(kDefaultPort)));
    if (!address.is_loopback() && listening_.credentials.hash.empty() && !allow_anonymous_) {
      return Fail(ErrorKind::kConfig,
                  "with no password, all who reach {} could read every change; that needs "
                  "allow_anonymous=true",
                  address.ToString())
          .Hint(
              "set a password (Canal's canal.passwd), listen on 127.0.0.1, or add --set "
              "sink.allow_anonymous=true");
    }
    return std::make_unique<CanalService>(LEVADA_TRY(Listener::For(address, listening_, destination_.name)),
                                          destination_);
  }

 private:
  Result<void> SetCredentials(const Url& url) {
    Credentials& credentials = listening_.credentials;
    if (credentials.user.empty()) credentials.user = url.user;
    const std::string password = password_.text.empty() ? url.password.value_or("") : password_.text;
    if (!password.empty() && !hashed_password_.text.empty())
      return Fail(ErrorKind::kConfig, "give password or hashed_password, not both");
    if (!password.empty()) credentials.hash = Credentials::Hash(password);
    if (!hashed_password_.text.empty())
      credentials.hash = LEVADA_TRY(Credentials::ParseHash(hashed_password_.text).While("hashed_password"));
    if (!credentials.user.empty() && credentials.hash.empty())
      return Fail(ErrorKind::kConfig, "the user {} has no password", credentials.user);
    return {};
  }

  ListenerSettings listening_;
  DestinationSettings destination_;
  Secret password_;
  Secret hashed_password_;
  bool allow_anonymous_ = false;
};

}  // namespace

std::unique_ptr<ServiceConnector> MakeConnector() { return std::make_unique<CanalConnector>(); }

}  // namespace levada::canal
