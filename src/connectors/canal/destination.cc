#include "connectors/canal/destination.h"

#include <filesystem>
#include <future>
#include <set>
#include <utility>

#include "base/log.h"
#include "base/pause.h"
#include "base/strings.h"
#include "model/resume_hints.h"

namespace levada::canal {
namespace {

using namespace std::chrono_literals;
using Standing = Client::Standing;

constexpr ClientId kUsualId = 1001;
constexpr auto kSaveInterval = 200ms;

/// How long clients that have acknowledged everything get to leave by themselves.
constexpr auto kFarewell = 5s;

/// Ends a run at its first checkpoint. A source that sends entries before one has no start to pin.
class StartFinder final : public EntryOutlet {
 public:
  std::optional<Checkpoint> Rewind() override { return std::nullopt; }

  Result<void> Append(SharedBlock /*block*/) override {
    found.request_stop();
    return Stopped();
  }

  void Reach(Checkpoint checkpoint, bool /*inside_transaction*/) override {
    if (found.request_stop()) start = std::move(checkpoint);
  }

  std::stop_source found;
  std::optional<Checkpoint> start;
};

}  // namespace

Result<void> Destination::Open() {
  store_ = LEVADA_TRY(StateStore::Open(settings_.state_directory));
  if (std::optional<Checkpoint> saved = LEVADA_TRY(store_->Load())) {
    start_ = Cursor::FromStored(*std::move(saved));
    if (!settings_.former_clients.empty()) {
      log::Info("{} goes on from levada's own cursors in {}, and not from those of the former server",
                settings_.name, settings_.state_directory);
    }
  } else {
    LEVADA_TRY(PinStart());
  }
  LEVADA_TRY(LoadClients());
  if (clients_.empty())
    expected_ = std::make_shared<Client>(kUsualId, start_, Standing::kFirst, settings_, run_);
  return {};
}

Result<void> Destination::PinStart() {
  StartFinder finder;
  const std::stop_callback forward(run_.stop, [&] { finder.found.request_stop(); });
  // A run takes over the log's tag of its thread.
  const Result<void> fed =
      std::async(std::launch::async, [&] {
        return run_.feed("start", MakeEntrySink({}, settings_.zone, finder), finder.found.get_token());
      }).get();
  if (run_.stop.stop_requested()) return Stopped();
  if (!finder.found.stop_requested()) LEVADA_TRY(fed);
  start_.checkpoint = std::move(finder.start);

  // The start is saved last, so that a crash before it takes over the rest of these.
  for (const auto& [id, former] : settings_.former_clients) {
    Cursor cursor{.checkpoint = start_.checkpoint, .filter = former.filter};
    if (!former.start.empty())
      cursor.checkpoint = {.source = resume_hints::kScheme, .splits = {{resume_hints::kStart, former.start}}};
    StateStore store = LEVADA_TRY(OpenStore(id));
    // It has a cursor of its own if only the start was reset.
    if (!LEVADA_TRY(store.Load())) LEVADA_TRY(store.Save(cursor.ToStored()));
  }
  return store_->Save(start_.ToStored());
}

Result<void> Destination::LoadClients() {
  LEVADA_TRY(MakeDirectory(ClientsDirectory(settings_.state_directory)));
  for (const auto& entry : std::filesystem::directory_iterator(ClientsDirectory(settings_.state_directory))) {
    const auto id = ParseNumber<ClientId>(entry.path().filename().native());
    if (!id) continue;
    StateStore store = LEVADA_TRY(OpenStore(*id));
    std::optional<Checkpoint> saved = LEVADA_TRY(store.Load());
    if (!saved) continue;
    clients_[*id] = std::make_shared<Client>(*id, Cursor::FromStored(*std::move(saved)), Standing::kServed,
                                             settings_, run_);
    clients_[*id]->Keep(std::move(store));
  }
  return {};
}

Result<void> Destination::Watch() {
  std::set<ClientId> reported;
  for (auto farewell = 0ms; Pause(kSaveInterval, run_.stop);) {
    const Clients clients = Running();
    std::map<ClientId, Error> failures;
    bool busy = false;
    bool connected = false;
    for (const auto& [id, client] : clients) {
      LEVADA_TRY(client->Save());
      Client::Status status = client->status();
      if (status.failure) failures.emplace(id, *std::move(status.failure));
      busy = busy || (!status.done && !failures.contains(id)) || (status.needs_other_filter && !run_.once);
      connected = connected || (status.done && status.connected);
    }
    farewell = busy ? 0ms : farewell + kSaveInterval;
    const bool ends = !busy && (!connected || farewell > kFarewell);
    if (ends && failures.empty()) break;
    if (ends && clients.size() == 1) return failures.begin()->second;
    if (ends) return Explain(failures.begin()->first, failures.begin()->second);

    std::erase_if(reported, [&](ClientId id) { return !failures.contains(id); });
    for (const auto& [id, failure] : failures) {
      if (reported.insert(id).second) log::Report(Explain(id, failure));
    }
  }
  return {};
}

Result<void> Destination::Close() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  lock.unlock();
  Result<void> outcome;
  for (const auto& [id, client] : Running()) {
    client->Close();
    if (Result<void> saved = client->Save(); !saved) outcome = std::move(saved);
  }
  return outcome;
}

std::shared_ptr<Client> Destination::Find(ClientId id) const {
  const std::scoped_lock lock(mutex_);
  const auto found = clients_.find(id);
  return found == clients_.end() ? nullptr : found->second;
}

Result<std::shared_ptr<Client>> Destination::Enrol(ClientId id, const std::string& filter) {
  LEVADA_TRY(RegexList::Parse(filter).While("the filter"));
  const std::scoped_lock lock(mutex_);
  if (closed_) return Stopped();
  if (const auto known = clients_.find(id); known != clients_.end()) return known->second;
  if (std::cmp_greater_equal(clients_.size(), settings_.max_clients)) {
    return Fail(ErrorKind::kFailed, "{} has {} client ids already, which is its max_clients", settings_.name,
                clients_.size());
  }

  StateStore store = LEVADA_TRY(OpenStore(id));
  std::shared_ptr<Client> client = std::exchange(expected_, nullptr);
  if (!client || id != kUsualId || !filter.empty()) {
    if (client) client->Close();
    client =
        std::make_shared<Client>(id, Cursor{.checkpoint = start_.checkpoint, .filter = filter},
                                 clients_.empty() ? Standing::kFirst : Standing::kLatecomer, settings_, run_);
  }
  client->Keep(std::move(store));
  log::Info("client {} of {} is new", id, settings_.name);
  return clients_[id] = std::move(client);
}

Result<StateStore> Destination::OpenStore(ClientId id) const {
  return StateStore::Open(fmt::format("{}/{}", ClientsDirectory(settings_.state_directory), id));
}

Destination::Clients Destination::Running() const {
  const std::scoped_lock lock(mutex_);
  return expected_ ? Clients{{kUsualId, expected_}} : clients_;
}

Error Destination::Explain(ClientId id, Error failure) const {
  if (failure.kind() == ErrorKind::kPositionLost) {
    const std::string other = failure.hint();
    failure = std::move(failure).Hint(
        "to have this client go on from now, stop levada and run `levada reset --part {} --position "
        "latest`{}{}",
        id, other.empty() ? "" : "; or ", other);
  }
  return std::move(failure).While("client {} of {}", id, settings_.name);
}

}  // namespace levada::canal
