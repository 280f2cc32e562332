#include "engine/group/sole_sink.h"

#include <ranges>
#include <utility>

#include "engine/group/seats.h"
#include "engine/inspector.h"
#include "engine/position_eraser.h"

namespace levada::group {
namespace {

/// A member that is being fenced may take its seat back once, before it sees that the group is closing.
constexpr int kMostTries = 5;

class SoleInspector final : public SinkInspector {
 public:
  SoleInspector(std::unique_ptr<SinkInspector> own, const Seating& seating)
      : own_(std::move(own)), seating_(seating) {}

  std::vector<Finding> Check() override { return own_->Check(); }

  Result<std::optional<Checkpoint>> Peek() override {
    std::optional<Checkpoint> saved = LEVADA_TRY(own_->Peek());
    if (!saved || !LEVADA_TRY(Mark::TakeFrom(*saved))) return saved;
    return LEVADA_TRY(Census::Take(seating_, Look::kGentle)).Whole();
  }

 private:
  const std::unique_ptr<SinkInspector> own_;
  const Seating& seating_;
};

Result<void> Erase(Sink& sink) {
  auto* eraser = dynamic_cast<PositionEraser*>(&sink);
  LEVADA_CHECK(eraser != nullptr);
  return eraser->ErasePosition();
}

class SoleSink final : public Sink, public PositionEraser {
 public:
  SoleSink(std::unique_ptr<Sink> sink, const Seating& seating, DeadLetterPolicy letters)
      : sink_(std::move(sink)), seating_(seating), seats_(seating, std::move(letters)) {}

  Result<std::optional<Checkpoint>> Recover() override {
    for (int tries = 1;; ++tries) {
      std::optional<Checkpoint> saved = LEVADA_TRY(sink_->Recover());
      if (!saved) return std::nullopt;
      Result<Checkpoint> whole = seats_.Close(*sink_, *std::move(saved));
      if (whole || whole.error().kind() != ErrorKind::kTransient || tries == kMostTries)
        return LEVADA_TRY(std::move(whole));
    }
  }

  Result<void> ErasePosition() override {
    LEVADA_TRY(Erase(*sink_));
    const Seating::Checkpoints found = LEVADA_TRY(seating_.PeekSeats(Look::kExact));
    for (const std::string& seat : found | std::views::keys) {
      if (seat == kOwnSeat) continue;
      const DeadLetterPolicy letters = seats_.LettersOf(seat);
      LEVADA_TRY(DeadLetters(letters).PublishAllWaiting());
      LEVADA_TRY(Erase(*seating_.SinkAt(seat)));
    }
    return {};
  }

  [[nodiscard]] std::unique_ptr<SinkInspector> Inspect() const override {
    return std::make_unique<SoleInspector>(sink_->Inspect(), seating_);
  }

  Result<Delivery> Prepare(ChangeBatch& batch) const override { return sink_->Prepare(batch); }
  std::future<Result<void>> Commit(Checkpoint upto) override { return sink_->Commit(std::move(upto)); }
  Result<void> Finish() override { return sink_->Finish(); }
  [[nodiscard]] std::chrono::milliseconds commit_interval() const override {
    return sink_->commit_interval();
  }
  [[nodiscard]] SinkTraits traits() const override { return sink_->traits(); }
  [[nodiscard]] KeptTables* kept_tables() override { return sink_->kept_tables(); }

 private:
  const std::unique_ptr<Sink> sink_;
  const Seating& seating_;
  const Seats seats_;
};

}  // namespace

std::unique_ptr<Sink> MakeSoleSink(std::unique_ptr<Sink> sink, const Seating& seating,
                                   DeadLetterPolicy letters) {
  return std::make_unique<SoleSink>(std::move(sink), seating, std::move(letters));
}

}  // namespace levada::group
