#include "connectors/files/journal.h"

#include <gmock/gmock.h>

#include <chrono>
#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <utility>

#include "base/result_matchers.h"

namespace levada::files {
namespace {

using testing::ElementsAreArray;

struct Bucket {
  std::mutex mutex;
  std::map<std::string, std::string> objects;
  std::map<std::string, int> writes;
};

/// One process's view of a store like S3, where a move is two steps and nothing can be locked.
class SteppedStore final : public Store {
 public:
  explicit SteppedStore(Bucket& bucket) : bucket_(bucket) {}

  /// Calls `event` before the step of that number from now. If it returns false, no step works from then on.
  void Before(int step, std::function<bool()> event) {
    steps_left_ = step;
    event_ = std::move(event);
  }
  [[nodiscard]] bool event_happened() const { return steps_left_ < 0; }

  [[nodiscard]] Result<std::vector<std::string>> List(const std::string& folder) const override {
    const auto lock = LEVADA_TRY(Step());
    std::vector<std::string> names;
    for (const auto& [path, bytes] : bucket_.objects) {
      if (FolderOf(path) == folder) names.push_back(path.substr(folder.size() + 1));
    }
    return names;
  }
  [[nodiscard]] Result<std::vector<std::string>> ListFolders(const std::string& /*folder*/) const override {
    return Stopped();
  }
  [[nodiscard]] Result<bool> Exists(const std::string& path) const override {
    const auto lock = LEVADA_TRY(Step());
    return bucket_.objects.contains(path);
  }
  [[nodiscard]] Result<std::string> Read(const std::string& path) const override {
    const auto lock = LEVADA_TRY(Step());
    if (!bucket_.objects.contains(path)) return Fail(ErrorKind::kTransient, "{} is not there", path);
    return bucket_.objects[path];
  }
  Result<void> Put(const std::string& path, std::string_view contents) const override {
    const auto lock = LEVADA_TRY(Step());
    bucket_.objects[path] = contents;
    ++bucket_.writes[std::string(contents)];
    return {};
  }
  Result<void> Move(const std::string& from, const std::string& to) const override {
    LEVADA_TRY(Put(to, LEVADA_TRY(Read(from))));
    return Remove(from);
  }
  Result<void> Remove(const std::string& path) const override {
    const auto lock = LEVADA_TRY(Step());
    bucket_.objects.erase(path);
    return {};
  }
  Result<void> MakeFolder(const std::string& /*folder*/) const override { return {}; }
  Result<void> SyncFolder(const std::string& /*folder*/) const override { return {}; }
  Result<std::optional<File>> Occupy(const std::string& /*folder*/, bool /*locks*/) const override {
    return std::nullopt;
  }
  Result<std::unique_ptr<Output>> Create(const std::string& /*path*/) const override { return Stopped(); }

 private:
  Result<std::unique_lock<std::mutex>> Step() const {
    const std::scoped_lock turn(turn_);
    if (event_ && steps_left_-- == 0) alive_ = event_();
    if (!alive_) return Fail(ErrorKind::kTransient, "crashed");
    return std::unique_lock(bucket_.mutex);
  }

  Bucket& bucket_;
  std::function<bool()> event_;
  mutable std::mutex turn_;
  mutable int steps_left_ = 0;
  mutable bool alive_ = true;
};

/// Copies the numbers from 0 on into files, two in each commit.
class Process {
 public:
  Process(Bucket& bucket, char letter)
      : store(bucket),
        letter_(letter),
        journal_(store, pool_, "b/", Journal::FolderFor("b/", "p"),
                 std::string(Journal::kTokenDigits, letter), true) {}

  Result<void> Recover() {
    const Journal::Recovered recovered = LEVADA_TRY(journal_.Recover(Journal::Position::kKeep));
    next = recovered.checkpoint ? std::stoi(recovered.checkpoint->splits.at("next")) : 0;
    stamp_ = recovered.last_stamp;
    return {};
  }

  Result<void> Commit() {
    std::vector<Draft> drafts;
    for (int i = 0; i < 2; ++i) {
      drafts.push_back({journal_.DraftName(++stamp_), fmt::format("data/{:03}{}", stamp_, letter_)});
      LEVADA_TRY(store.Put(journal_.DraftPath(drafts.back().name), std::to_string(next++)));
    }
    const Checkpoint checkpoint{
        .source = "test",
        .splits = {{"next", std::to_string(next)}},
        .blobs = {{"old", Blob::Make("constant")}, {"new", Blob::Make(fmt::format("at {}", next))}}};
    return journal_.Commit(checkpoint, std::move(drafts), stamp_);
  }

  /// Recovers, and commits twice.
  Result<void> Run() {
    LEVADA_TRY(Recover());
    LEVADA_TRY(Commit());
    return Commit();
  }

  SteppedStore store;
  int next = 0;

 private:
  char letter_;
  std::int64_t stamp_ = 0;
  ThreadPool pool_{0};
  Journal journal_;
};

/// After one more run, each number is in one file, in order, and nothing needless is left.
void ExpectExactlyOnce(Bucket& bucket) {
  Process last(bucket, 'c');
  ASSERT_THAT(last.Run(), Succeeds());
  std::vector<std::string> published;
  std::vector<std::string> expected;
  for (const auto& [path, bytes] : bucket.objects) {
    if (path.starts_with("b/data/")) published.push_back(bytes);
  }
  expected.reserve(static_cast<std::size_t>(last.next));
  for (int i = 0; i < last.next; ++i) expected.push_back(std::to_string(i));
  EXPECT_THAT(published, ElementsAreArray(expected));
  EXPECT_EQ(bucket.objects.size() - published.size(), 4) << "a mark, a record and two blobs";
}

/// Calls `scenario` with each pair of steps, until it says that the step was never reached.
void ForEachPairOfSteps(const std::function<std::pair<bool, bool>(int, int)>& scenario) {
  int scenarios = 0;
  for (int first = 0;; ++first) {
    for (int second = 0;; ++second, ++scenarios) {
      SCOPED_TRACE(fmt::format("steps {} and {}", first, second));
      const auto [reached_first, reached_second] = scenario(first, second);
      if (testing::Test::HasFailure()) return;
      if (!reached_first) {
        EXPECT_GT(scenarios, 500);
        return;
      }
      if (!reached_second) break;
    }
  }
}

TEST(JournalTest, ACrashAtAnyStepAndAnotherAtAnyStepOfTheNextRunLoseAndRepeatNothing) {
  ForEachPairOfSteps([](int first_step, int second_step) {
    Bucket bucket;
    Process first(bucket, 'a');
    Process second(bucket, 'b');
    first.store.Before(first_step, [] { return false; });
    second.store.Before(second_step, [] { return false; });
    std::ignore = first.Run();
    std::ignore = second.Run();
    ExpectExactlyOnce(bucket);
    return std::pair(first.store.event_happened(), second.store.event_happened());
  });
}

TEST(JournalTest, AnOwnerThatGoesOnAfterATakeoverAtAnyStepLosesAndRepeatsNothing) {
  for (const char letter : {'0', 'f'}) {
    ForEachPairOfSteps([letter](int takeover_step, int crash_step) {
      Bucket bucket;
      Process first(bucket, 'a');
      Process second(bucket, letter);
      second.store.Before(crash_step, [] { return false; });
      first.store.Before(takeover_step, [&] {
        std::ignore = second.Run();
        return true;
      });
      std::ignore = first.Run();
      ExpectExactlyOnce(bucket);
      return std::pair(first.store.event_happened(), second.store.event_happened());
    });
  }
}

TEST(JournalTest, AnOwnerThatWasFencedDoesNotTakeThePipelineBack) {
  Bucket bucket;
  Process first(bucket, 'f');
  Process second(bucket, 'a');
  ASSERT_THAT(first.Run(), Succeeds());
  ASSERT_THAT(second.Recover(), Succeeds());
  EXPECT_THAT(first.Commit(), FailsWith(ErrorKind::kFailed, "another process has taken over"));
  EXPECT_THAT(first.Recover(), FailsWith(ErrorKind::kFailed, "another process has taken over"));
  EXPECT_THAT(second.Commit(), Succeeds());
  ExpectExactlyOnce(bucket);
}

TEST(JournalTest, APeekDoesNotShowARecordThatCameTooLateForTheNextOwner) {
  for (int step = 0;; ++step) {
    SCOPED_TRACE(step);
    Bucket bucket;
    Process first(bucket, 'a');
    Process second(bucket, 'b');
    const SteppedStore onlooker(bucket);
    std::future<Result<std::optional<Checkpoint>>> peeked;
    ASSERT_THAT(first.Run(), Succeeds());
    second.store.Before(step, [&] {
      std::ignore = first.Commit();
      peeked =
          std::async(std::launch::async, Journal::Peek, std::cref(onlooker), Journal::FolderFor("b/", "p"));
      peeked.wait_for(std::chrono::milliseconds(10));
      return true;
    });
    const Result<void> recovered = second.Recover();
    if (!second.store.event_happened()) break;
    ASSERT_THAT(recovered, Succeeds());
    const Checkpoint seen = peeked.get().value().value_or(Checkpoint());
    EXPECT_EQ(seen.splits.at("next"), std::to_string(second.next));
  }
}

TEST(JournalTest, AnOwnerStoresABlobOnce) {
  Bucket bucket;
  ASSERT_THAT(Process(bucket, 'a').Run(), Succeeds());
  EXPECT_EQ(bucket.writes["constant"], 1);
}

}  // namespace
}  // namespace levada::files
