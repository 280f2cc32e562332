#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "engine/sink.h"
#include "engine/source.h"

/// A source and a sink in memory, for tests. Their batches are numbered, and a position is the next number.
namespace levada {

inline Checkpoint PositionAt(std::uint64_t next) { return {"test", {{"next", std::to_string(next)}}}; }

inline std::uint64_t NextOf(const std::optional<Checkpoint>& position) {
  return position ? std::stoull(position->splits.at("next")) : 0;
}

inline std::uint64_t& NumberOf(ChangeBatch& batch) {
  return std::get<RowRun>(batch.entries.at(0)).origin.offset;
}

/// A parcel of one row. `before_decoding` may delay it or make it fail.
inline Parcel Numbered(std::uint64_t number, std::function<Result<void>()> before_decoding = nullptr) {
  return {.decode = [number, before_decoding = std::move(before_decoding)]() -> Result<ChangeBatch> {
            if (before_decoding) LEVADA_TRY(before_decoding());
            return ChangeBatch{.entries = {RowRun{.changes = 1, .origin = {.offset = number}}}};
          },
          .checkpoint = [number] { return PositionAt(number + 1); }};
}

/// A parcel after which the source cannot resume.
inline Parcel Unresumable(std::uint64_t number) { return {.decode = Numbered(number).decode}; }

class ScriptedSource final : public Source {
 public:
  Result<void> Read(const SourceRun& run) override {
    starts.push_back(NextOf(run.resume_from));
    return script(run);
  }
  void Acknowledge(const Checkpoint& checkpoint) override { acknowledged.push_back(NextOf(checkpoint)); }

  std::function<Result<void>(const SourceRun&)> script;
  std::vector<std::uint64_t> starts;
  std::vector<std::uint64_t> acknowledged;
};

/// Publishes atomically, and forgets on recovery what it had not published. Its members may be read once the
/// run has ended.
class MemorySink final : public Sink {
 public:
  using Hook = std::function<Result<void>(std::uint64_t)>;

  Result<std::optional<Checkpoint>> Recover() override {
    LEVADA_TRY(before_recovery(recoveries++));
    staged.clear();
    return keeps_position ? position : std::nullopt;
  }

  Result<Delivery> Prepare(ChangeBatch& batch) const override {
    const std::uint64_t number = NumberOf(batch);
    LEVADA_TRY(before_preparing(number));
    return Delivery([this, number]() -> Result<void> {
      LEVADA_TRY(before_delivery(number));
      staged.push_back(number);
      return {};
    });
  }

  std::future<Result<void>> Commit(Checkpoint upto) override {
    return std::async(std::launch::async,
                      [this, upto, numbers = std::exchange(staged, {})]() -> Result<void> {
                        LEVADA_TRY(before_commit(NextOf(upto)));
                        {
                          const std::scoped_lock lock(mutex_);
                          published.insert(published.end(), numbers.begin(), numbers.end());
                          commits.push_back(NextOf(upto));
                          position = upto;
                        }
                        committed_.notify_all();
                        return after_commit(NextOf(upto));
                      });
  }

  [[nodiscard]] std::chrono::milliseconds commit_interval() const override { return {}; }
  [[nodiscard]] SinkTraits traits() const override { return stated_traits; }

  /// Whether a commit reached `next` within a generous time.
  bool AwaitCommit(std::uint64_t next) {
    std::unique_lock lock(mutex_);
    return committed_.wait_for(lock, std::chrono::seconds(20), [&] { return NextOf(position) >= next; });
  }

  Hook before_recovery = Pass;
  Hook before_preparing = Pass;
  Hook before_delivery = Pass;
  Hook before_commit = Pass;
  Hook after_commit = Pass;
  bool keeps_position = true;
  SinkTraits stated_traits;

  std::optional<Checkpoint> position;
  mutable std::vector<std::uint64_t> staged;
  std::vector<std::uint64_t> published;
  std::vector<std::uint64_t> commits;
  std::uint64_t recoveries = 0;

 private:
  static Result<void> Pass(std::uint64_t /*number*/) { return {}; }

  std::mutex mutex_;
  std::condition_variable committed_;
};

}  // namespace levada
