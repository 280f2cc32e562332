#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "engine/group/seats.h"

namespace levada::group {

/// The sink of one member for one share. To its pipeline it holds the checkpoint of just that share,
/// whichever seats it was last written from. Each Recover takes the share anew, so being fenced is a passing
/// fault until the group says that the share is another's, and stops the run.
class SeatSink final : public Sink {
 public:
  struct Options {
    std::string lineage;
    GroupShare share;
    std::stop_token stop;                              ///< That of the run.
    std::function<void(const Checkpoint&)> on_commit;  ///< Is called from any thread.
    bool has_worked = false;                           ///< The member has had a seat before.
  };

  /// `model` is the pipeline's own sink. It and `seats` must outlive this.
  SeatSink(const Seats& seats, const Sink& model, Options options)
      : seats_(seats), model_(model), options_(std::move(options)) {}

  Result<std::optional<Checkpoint>> Recover() override;
  Result<Delivery> Prepare(ChangeBatch& batch) const override;
  std::future<Result<void>> Commit(Checkpoint upto) override;
  Result<void> Finish() override;
  [[nodiscard]] std::chrono::milliseconds commit_interval() const override {
    return model_.commit_interval();
  }
  [[nodiscard]] SinkTraits traits() const override { return model_.traits(); }

  /// After the run, withdraws the claim, which spares the next owner a fencing. It does nothing if the seat
  /// has work that is not committed.
  Result<void> Release();

  /// Whether a `once` run read all of the share.
  [[nodiscard]] bool is_finished() const { return is_finished_; }

 private:
  Result<Checkpoint> Take();

  const Seats& seats_;
  const Sink& model_;
  const Options options_;
  std::unique_ptr<Sink> sink_;
  SeatRecord record_;  ///< As of the last commit that began.
  bool has_recovered_ = false;
  bool is_finished_ = false;
  mutable std::uint64_t steps_ = 0;  ///< Deliveries and commits that began.
  std::uint64_t settled_steps_ = 0;  ///< Those up to the last commit that succeeded.
};

}  // namespace levada::group
