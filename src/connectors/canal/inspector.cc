#include "connectors/canal/inspector.h"

#include <filesystem>
#include <map>
#include <utility>

#include "base/strings.h"
#include "connectors/canal/cursor.h"
#include "engine/position_eraser.h"
#include "engine/sink.h"
#include "engine/state_store.h"

namespace levada::canal {
namespace {

using Saved = Result<std::optional<Checkpoint>>;

/// The state directory of one destination, which its readers' sinks share.
struct Home {
  /// Keeps the server out from then on, or is refused by it.
  Result<StateStore*> Occupy() {
    if (!store) store = LEVADA_TRY(StateStore::Open(directory));
    return &*store;
  }

  /// In order, with the directories of their cursors.
  [[nodiscard]] std::map<ClientId, std::string> Clients() const {
    std::map<ClientId, std::string> clients;
    std::error_code absent;
    for (const auto& entry : std::filesystem::directory_iterator(ClientsDirectory(directory), absent)) {
      const auto id = ParseNumber<ClientId>(entry.path().filename().native());
      // One whose cursor is damaged is a client all the same.
      const Saved saved = id ? StateStore::Peek(entry.path()) : std::nullopt;
      if (!saved || *saved) clients[*id] = entry.path();
    }
    return clients;
  }

  std::string directory;
  std::optional<StateStore> store;
};

Saved ResumePointIn(Saved stored) {
  if (!stored || !*stored) return stored;
  return Cursor::FromStored(**std::move(stored)).ResumePoint();
}

class CursorInspector final : public SinkInspector {
 public:
  explicit CursorInspector(std::string directory) : directory_(std::move(directory)) {}

  std::vector<Finding> Check() override { return {}; }
  Saved Peek() override { return ResumePointIn(StateStore::Peek(directory_)); }

 private:
  const std::string directory_;
};

/// Holds the cursor of one client, or the first start, while no server runs. It takes no entries.
class CursorSink final : public Sink, public PositionEraser {
 public:
  CursorSink(std::shared_ptr<Home> home, std::string directory)
      : home_(std::move(home)), directory_(std::move(directory)) {}

  Saved Recover() override {
    Saved stored = LEVADA_TRY(Store())->Load();
    filter_ = stored && *stored ? Cursor::FromStored(**stored).filter : "";
    return ResumePointIn(std::move(stored));
  }

  Result<Delivery> Prepare(ChangeBatch& /*batch*/) const override { AbortOnBug("a cursor takes no entries"); }

  std::future<Result<void>> Commit(Checkpoint upto) override {
    return std::async(std::launch::deferred, [this, upto = std::move(upto)]() -> Result<void> {
      Cursor cursor = Cursor::FromStored(upto);
      cursor.filter = filter_;
      if (cursor.checkpoint) return LEVADA_TRY(Store())->Save(cursor.ToStored());
      LEVADA_TRY(ErasePosition());
      // With its last client, a destination forgets its first start too.
      return home_->Clients().empty() ? LEVADA_TRY(home_->Occupy())->Erase() : Result<void>();
    });
  }

  [[nodiscard]] std::chrono::milliseconds commit_interval() const override { return {}; }

  [[nodiscard]] std::unique_ptr<SinkInspector> Inspect() const override {
    return std::make_unique<CursorInspector>(directory_);
  }

  Result<void> ErasePosition() override { return LEVADA_TRY(Store())->Erase(); }

 private:
  Result<StateStore*> Store() {
    StateStore* const first_start = LEVADA_TRY(home_->Occupy());
    if (directory_ == home_->directory) return first_start;
    if (!store_) store_ = LEVADA_TRY(StateStore::Open(directory_));
    return &*store_;
  }

  const std::shared_ptr<Home> home_;
  const std::string directory_;
  std::optional<StateStore> store_;
  std::string filter_;
};

class CanalInspector final : public ServiceInspector {
 public:
  CanalInspector(const Address& address, const DestinationSettings& settings)
      : address_(address), home_(std::make_shared<Home>(settings.state_directory)) {}

  std::vector<Finding> Check() override {
    return {CheckAddress(), {"state", CheckWritableDirectory(home_->directory)}};
  }

  Result<std::vector<std::pair<std::string, std::unique_ptr<Sink>>>> Readers() override {
    std::vector<std::pair<std::string, std::unique_ptr<Sink>>> readers;
    for (const auto& [id, directory] : home_->Clients())
      readers.emplace_back(std::to_string(id), std::make_unique<CursorSink>(home_, directory));
    // A damaged start keeps the server from running, so it must be within reach of a reset.
    if (readers.empty() || !StateStore::Peek(home_->directory))
      readers.emplace_back("start", std::make_unique<CursorSink>(home_, home_->directory));
    return readers;
  }

 private:
  [[nodiscard]] Finding CheckAddress() const {
    const Result<bool> is_free = Socket::IsFree(address_);
    if (!is_free) return {"address", is_free.error()};
    if (*is_free) return {"address", address_.ToString() + " is free"};
    return {"address", address_.ToString() + " is in use, as it is while this pipeline runs", true};
  }

  const Address address_;
  const std::shared_ptr<Home> home_;
};

}  // namespace

std::unique_ptr<ServiceInspector> MakeInspector(const Address& address, const DestinationSettings& settings) {
  return std::make_unique<CanalInspector>(address, settings);
}

}  // namespace levada::canal
