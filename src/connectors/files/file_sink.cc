#include "connectors/files/file_sink.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

#include "base/random_token.h"
#include "connectors/files/inspector.h"
#include "connectors/files/journal.h"
#include "connectors/files/share.h"
#include "engine/position_eraser.h"

namespace levada::files {
namespace {

SinkSettings WithNewToken(SinkSettings settings) {
  settings.files.token = RandomToken().substr(0, Journal::kTokenDigits);
  return settings;
}

class FileSink final : public Sink, public group::Seating, public PositionEraser {
 public:
  FileSink(SinkSettings settings, std::shared_ptr<const FileFormat> format)
      : settings_(WithNewToken(std::move(settings))), format_(std::move(format)) {}

  Result<std::optional<Checkpoint>> Recover() override {
    Journal::Recovered recovered = LEVADA_TRY(StartTerm(Journal::Position::kKeep));
    files_.emplace(settings_.files, *format_, *store_, *journal_, pool_, recovered.last_stamp);
    return std::move(recovered.checkpoint);
  }

  Result<Delivery> Prepare(ChangeBatch& batch) const override {
    std::vector<std::pair<Share, Chunk>> shares;
    for (Share& share :
         LEVADA_TRY(Divide(batch, settings_.paths.stem, settings_.zone, format_->is_tabular()))) {
      Chunk chunk = LEVADA_TRY(format_->Encode(share.batch));
      std::ranges::move(share.batch.rejects, std::back_inserter(batch.rejects));
      if (chunk.size != 0) shares.emplace_back(std::move(share), std::move(chunk));
    }
    return Delivery([this, shares = std::move(shares)]() mutable -> Result<void> {
      for (auto& [share, chunk] : shares) LEVADA_TRY(Explained(files_->Add(share, std::move(chunk))));
      return {};
    });
  }

  std::future<Result<void>> Commit(Checkpoint upto) override {
    // The thread that waits for a commit is not the one that delivers, so it may as well do the work.
    return std::async(std::launch::deferred,
                      [this, upto = std::move(upto), ended = files_->EndAll()]() mutable -> Result<void> {
                        OpenFiles::Ended files = LEVADA_TRY(Explained(std::move(ended)));
                        LEVADA_TRY(Explained(files.finishing.Wait()));
                        return Explained(journal_->Commit(upto, std::move(files.drafts), files.last_stamp));
                      });
  }

  [[nodiscard]] std::chrono::milliseconds commit_interval() const override {
    return settings_.files.roll.time;
  }
  [[nodiscard]] SinkTraits traits() const override { return format_->traits(); }
  [[nodiscard]] std::unique_ptr<SinkInspector> Inspect() const override { return MakeInspector(settings_); }

  Result<void> ErasePosition() override {
    LEVADA_TRY(StartTerm(Journal::Position::kErase));
    return {};
  }

  [[nodiscard]] std::unique_ptr<Sink> SinkAt(const std::string& seat) const override {
    SinkSettings seated = settings_;
    seated.seat = seat;
    return std::make_unique<FileSink>(std::move(seated), format_);
  }

  [[nodiscard]] Result<Checkpoints> PeekSeats(group::Look /*look*/) const override {
    return PeekJournals(settings_);
  }

 private:
  Result<Journal::Recovered> StartTerm(Journal::Position position) {
    files_.reset();
    if (!store_) {
      store_ = LEVADA_TRY(OpenStore(settings_.location, settings_.spill_directory));
      journal_.emplace(*store_, pool_, settings_.paths.root,
                       JournalFolder(settings_, settings_.seat.value_or(group::kOwnSeat)),
                       settings_.files.token, /*locks=*/!settings_.seat);
    }
    return Explained(journal_->Recover(position));
  }

  /// The process that takes over removes what the last one was writing, which may then fail in any way.
  template <typename T>
  Result<T> Explained(Result<T> outcome) const {
    if (outcome || !journal_->IsOverthrown()) return outcome;
    if (!settings_.seat) return Fail(ErrorKind::kFailed, "another process has taken over this pipeline");
    return Fail(ErrorKind::kTransient, "another levada has taken this seat");
  }

  const SinkSettings settings_;
  const std::shared_ptr<const FileFormat> format_;
  std::unique_ptr<Store> store_;
  ThreadPool pool_{0};
  std::optional<Journal> journal_;
  mutable std::optional<OpenFiles> files_;  ///< Of Prepare's work, only the deliveries touch it.
};

}  // namespace

std::unique_ptr<Sink> MakeFileSink(SinkSettings settings, std::unique_ptr<FileFormat> format) {
  return std::make_unique<FileSink>(std::move(settings), std::move(format));
}

}  // namespace levada::files
