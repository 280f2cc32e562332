#include "connectors/hudi/hudi_sink.h"

#include <condition_variable>
#include <mutex>

#include "base/guarded.h"
#include "base/thread_pool.h"
#include "connectors/hudi/catalog/catalog.h"
#include "connectors/hudi/kept/kept_tables.h"
#include "connectors/hudi/sink_inspector.h"
#include "connectors/hudi/spread/spread_writer.h"
#include "connectors/hudi/write/lake_writer.h"
#include "engine/position_eraser.h"

namespace levada::hudi {
namespace {

using namespace std::chrono_literals;

class HudiSink final : public Sink, public PositionEraser {
 public:
  HudiSink(Storage storage, Location location, Settings settings, bool may_reject,
           const CatalogOptions& catalog)
      : storage_(std::move(storage)),
        location_(std::move(location)),
        settings_(std::move(settings)),
        may_reject_(may_reject),
        catalog_options_(catalog) {
    if (catalog.address) catalog_.emplace(catalog);
  }

  Result<std::optional<Checkpoint>> Recover() override {
    thread_.GrowTo(1);  // No sooner, or it would not have the signal mask of the pipelines' threads.
    std::ignore = Call([] { return Result<void>(); }).get();  // The queue is now empty.
    writer_.reset();
    failure_ = {};
    writer_ = LEVADA_TRY(Guarded([this] { return LakeWriter::Open(storage_, location_, settings_); }));
    std::optional<Checkpoint> position = LEVADA_TRY(writer_->Position());
    has_committed_ = position.has_value();
    if (catalog_) {
      LEVADA_TRY(catalog_->Check(writer_->lake(), has_committed_));
      LEVADA_TRY(catalog_->Update(writer_->lake()));
    }
    return position;
  }

  Result<void> ErasePosition() override {
    writer_.reset();
    Journal journal = LEVADA_TRY(Journal::Open(storage_, location_.journal()));
    Intent intent = journal.intent();
    intent.checkpoint = LEVADA_TRY(journal.Encode({}));
    return journal.Save(std::move(intent));
  }

  Result<Delivery> Prepare(ChangeBatch& batch) const override {
    return Delivery(
        [this, script = LEVADA_TRY(ScriptOf(batch, converter_, settings_, may_reject_))]() mutable {
          return Enqueue(std::move(script));
        });
  }

  std::future<Result<void>> Commit(Checkpoint upto) override {
    return Call([this, upto = std::move(upto)] { return CommitTables(upto); });
  }

  Result<void> Finish() override {
    LEVADA_TRY(Call([this] { return writer_->EndLoad(); }).get());
    return catalog_ ? catalog_->Flush() : Result<void>();
  }

  [[nodiscard]] std::chrono::milliseconds commit_interval() const override { return 10s; }
  [[nodiscard]] SinkTraits traits() const override {
    return {.keeps_tables = true, .commits_hold_deliveries = true};
  }
  [[nodiscard]] KeptTables* kept_tables() override { return kept_.get(); }
  [[nodiscard]] SpreadWriter* spread_writer() override { return spread_.get(); }
  [[nodiscard]] std::unique_ptr<SinkInspector> Inspect() const override {
    return InspectSink(storage_, location_, settings_, catalog_options_);
  }

 private:
  using Work = std::move_only_function<Result<void>()>;

  Result<void> CommitTables(const Checkpoint& upto) {
    if (catalog_) LEVADA_TRY(catalog_->Check(writer_->lake(), has_committed_));
    LEVADA_TRY(writer_->Commit(upto));
    has_committed_ = true;
    return catalog_ ? catalog_->Update(writer_->lake()) : Result<void>();
  }

  /// Blocks while the queue is full. A failure of earlier work comes out here, or at the next commit.
  Result<void> Enqueue(Script script) const {
    const std::size_t bytes = script.bytes;
    {
      std::unique_lock lock(mutex_);
      drained_.wait(lock, [&] { return queued_ == 0 || queued_ + bytes <= settings_.queue_bytes(); });
      if (!failure_) return failure_;
      queued_ += bytes;
    }
    thread_.Submit([this, bytes, script = std::move(script)] {
      std::ignore = Run([&] { return writer_->Play(script); });
      const std::scoped_lock lock(mutex_);
      queued_ -= bytes;
      drained_.notify_one();
    });
    return {};
  }

  std::future<Result<void>> Call(Work work) const {
    std::promise<Result<void>> promise;
    std::future<Result<void>> done = promise.get_future();
    thread_.Submit([this, promise = std::move(promise), work = std::move(work)]() mutable {
      promise.set_value(Run(std::move(work)));
    });
    return done;
  }

  /// On the tables' thread. After a failure nothing runs until Recover.
  Result<void> Run(Work work) const {
    if (!failure_) return failure_;
    Result<void> outcome = Guarded(work);
    if (!outcome) {
      const std::scoped_lock lock(mutex_);
      failure_ = outcome;
    }
    return outcome;
  }

  const Storage storage_;
  const Location location_;
  const Settings settings_;
  const bool may_reject_;
  const RowConverter converter_;
  const CatalogOptions catalog_options_;
  const std::unique_ptr<KeptTables> kept_ = MakeKeptTables(storage_, location_, settings_);
  std::unique_ptr<LakeWriter> writer_;
  const std::unique_ptr<SpreadWriter> spread_ =
      MakeSpreadWriter(storage_, location_, settings_, may_reject_, writer_);
  std::optional<Catalog> catalog_;  ///< Ends before the locks do, so that one owner at a time registers.
  bool has_committed_ = false;

  // Mutable since deliveries are made by Prepare, which is const.
  mutable std::mutex mutex_;
  mutable std::condition_variable drained_;
  mutable std::size_t queued_ = 0;
  mutable Result<void> failure_;
  mutable ThreadPool thread_{0};
};

}  // namespace

void ServerOptions::Declare(OptionSet& options) {
  store.Declare(options);
  store.DeclareLease(options);
  catalog.Declare(options);
}

Result<std::unique_ptr<Sink>> MakeSink(Location location, Settings settings, bool may_reject,
                                       const ServerOptions& servers) {
  LEVADA_TRY(servers.catalog.Check());
  Storage storage = LEVADA_TRY(servers.store.StorageFor(location.journal(), settings.spill_directory));
  return std::make_unique<HudiSink>(std::move(storage), std::move(location), std::move(settings), may_reject,
                                    servers.catalog);
}

}  // namespace levada::hudi
