#include "connectors/sql/sql_sink.h"

#include <mutex>

#include "connectors/sql/kept/kept_tables.h"
#include "connectors/sql/sink/inspector.h"
#include "connectors/sql/sink/seats.h"
#include "connectors/sql/sink/writer.h"
#include "engine/position_eraser.h"

namespace levada::sql {
namespace {

using namespace std::chrono_literals;

class SqlSink final : public Sink, public PositionEraser, public group::Seating {
 public:
  SqlSink(std::shared_ptr<const Database> database, std::shared_ptr<const Database> as_found,
          SinkSettings settings)
      : database_(std::move(database)), as_found_(std::move(as_found)), settings_(std::move(settings)) {}

  Result<std::optional<Checkpoint>> Recover() override {
    const std::scoped_lock lock(mutex_);
    writer_.reset();
    std::unique_ptr<Tenure> tenure = LEVADA_TRY(Tenure::Take(*database_, settings_, title_));
    writer_ = std::make_unique<Writer>(*database_, std::move(tenure), settings_);
    failure_ = {};
    return writer_->Recover();
  }

  Result<Delivery> Prepare(ChangeBatch& batch) const override {
    Judges judges;
    if (settings_.may_reject)
      judges = [this](const Edits& edits) { return Use([&] { return writer_->JudgeOf(edits); }); };
    return Delivery([this, steps = LEVADA_TRY(ScriptOf(batch, settings_, judges))] {
      return Use([&] { return writer_->Play(steps); });
    });
  }

  std::future<Result<void>> Commit(Checkpoint upto) override {
    Result<std::future<Result<void>>> begun = Use([&] { return writer_->Commit(std::move(upto)); });
    if (begun) return *std::move(begun);
    std::promise<Result<void>> failed;
    failed.set_value(std::move(begun).error());
    return failed.get_future();
  }

  [[nodiscard]] std::chrono::milliseconds commit_interval() const override { return 250ms; }
  [[nodiscard]] SinkTraits traits() const override { return {.keeps_tables = true}; }
  [[nodiscard]] KeptTables* kept_tables() override {
    return settings_.apply == Apply::kUpsert ? kept_.get() : nullptr;
  }

  [[nodiscard]] std::unique_ptr<SinkInspector> Inspect() const override {
    return MakeSinkInspector(*as_found_, settings_);
  }

  Result<void> ErasePosition() override {
    const std::scoped_lock lock(mutex_);
    writer_.reset();
    const std::unique_ptr<Tenure> tenure = LEVADA_TRY(Tenure::Take(*database_, settings_, title_));
    LEVADA_TRY(Ledger(*tenure, settings_).EraseCheckpoint());
    return tenure->Commit();
  }

  [[nodiscard]] std::unique_ptr<Sink> SinkAt(const std::string& seat) const override {
    return MakeSink(database_, as_found_, SettingsAt(settings_, seat));
  }

  [[nodiscard]] Result<void> Disconnect(const std::string& seat) const override {
    const SinkSettings settings = SettingsAt(settings_, seat);
    Title title;
    LEVADA_TRY(Tenure::Take(*database_, settings, title));
    return {};
  }

  [[nodiscard]] Result<Checkpoints> PeekSeats(group::Look look) const override {
    return ReadSeats(look == group::Look::kExact ? *database_ : *as_found_, settings_);
  }

 private:
  /// After a failure nothing runs until Recover, and the transaction is undone at once.
  template <typename Work>
  auto Use(const Work& work) const -> decltype(work()) {
    const std::scoped_lock lock(mutex_);
    if (!failure_) return failure_.error();
    auto outcome = work();
    if (!outcome) {
      if (Result<void> earlier = writer_->Settle(); !earlier) outcome = std::move(earlier).error();
      if (writer_->MetForeignKey()) {
        outcome = std::move(outcome).error().Hint(
            "drop that constraint; or, if the rows that it lacks come in the same commit, make it "
            "DEFERRABLE");
      }
      failure_ = outcome.error();
      writer_.reset();
    }
    return outcome;
  }

  const std::shared_ptr<const Database> database_;
  const std::shared_ptr<const Database> as_found_;
  const SinkSettings settings_;
  const std::unique_ptr<KeptTables> kept_ = MakeKeptTables(database_, settings_);
  Title title_;

  // Mutable since deliveries are made by Prepare, which is const.
  mutable std::mutex mutex_;
  mutable std::unique_ptr<Writer> writer_;
  mutable Result<void> failure_;
};

}  // namespace

std::unique_ptr<Sink> MakeSink(std::shared_ptr<const Database> database,
                               std::shared_ptr<const Database> as_found, SinkSettings settings) {
  return std::make_unique<SqlSink>(std::move(database), std::move(as_found), std::move(settings));
}

}  // namespace levada::sql
