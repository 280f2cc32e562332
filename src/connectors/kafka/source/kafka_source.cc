#include "connectors/kafka/source/kafka_source.h"

#include <fmt/ranges.h>

#include <ranges>
#include <set>
#include <utility>

#include "base/log.h"
#include "connectors/kafka/source/consumer_group.h"
#include "connectors/kafka/source/group_mirror.h"
#include "connectors/kafka/source/inspector.h"
#include "connectors/kafka/source/reading.h"
#include "connectors/kafka/source/splitter.h"
#include "connectors/kafka/source/starts.h"
#include "engine/outcome.h"

namespace levada::kafka {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

/// A message ends the wait at once. But a partition's end is known only after it, which a `once` run needs.
constexpr milliseconds kFetchWaitLive{250};
constexpr milliseconds kFetchWaitOnce{20};

constexpr milliseconds kIdleRound{500};

class KafkaSource final : public Source {
 public:
  explicit KafkaSource(SourceSettings settings) : settings_(std::move(settings)) {
    if (!settings_.offsets_group.empty()) mirror_.emplace(settings_);
  }

  Result<void> Read(const SourceRun& run) override {
    std::optional<Positions> positions = LEVADA_TRY(Resume(run));
    if (settings_.rounds.is_on()) return ReadRounds(run, std::move(positions));
    do {
      positions = LEVADA_TRY(ReadWhileTopicsStay(run, std::move(positions)));
    } while (!run.once && !run.stop.stop_requested());
    return {};
  }

  void Acknowledge(const Checkpoint& checkpoint) override {
    if (mirror_) mirror_->Show(checkpoint);
  }

  [[nodiscard]] SourceGroup* group() override { return group_.get(); }
  [[nodiscard]] SourceSplitter* splitter() override { return splitter_.get(); }
  [[nodiscard]] std::unique_ptr<SourceInspector> Inspect() const override { return MakeInspector(settings_); }

 private:
  /// The partitions as they are at one moment.
  struct Outset {
    Survey survey;
    Positions start;
    Offsets ends;
  };

  Result<std::optional<Positions>> Resume(const SourceRun& run) {
    if (!run.resume_from) return std::nullopt;
    if (IsStreamers(*run.resume_from)) {
      const std::shared_ptr<Consumer> consumer = LEVADA_TRY(Connect(run));
      return PositionsFrom(consumer->client(), settings_, run.resume_from);
    }
    Positions positions = LEVADA_TRY(PositionsOf(*run.resume_from));
    // The last process may have ended between its commit and the group's. Later runs start ahead of the sink.
    if (!has_connected_) Acknowledge(*run.resume_from);
    return positions;
  }

  Result<Outset> Look(const Client& client, std::optional<Positions> saved) {
    const bool is_first = !saved;
    Outset outset{.start = std::move(saved).value_or(Positions())};
    outset.survey = LEVADA_TRY(SurveyTopics(client, settings_, outset.start));
    outset.ends = LEVADA_TRY(PlacePartitions(client, settings_, outset.survey, is_first, outset.start));
    WarnOfMissing(outset.survey, outset.start);
    return outset;
  }

  static void Announce(const Outset& outset) {
    if (outset.survey.empty()) return;
    log::Info("reading {} partition{} of {}", outset.ends.size(), outset.ends.size() == 1 ? "" : "s",
              fmt::join(outset.survey | std::views::keys, ", "));
  }

  /// Returns where it got to, once the run is over or there are other partitions to read.
  Result<Positions> ReadWhileTopicsStay(const SourceRun& run, std::optional<Positions> saved) {
    const std::shared_ptr<Consumer> consumer = LEVADA_TRY(Connect(run));
    const Outset outset = LEVADA_TRY(Look(consumer->client(), std::move(saved)));
    Announce(outset);
    return ReadFrom(outset, consumer, run);
  }

  Result<Positions> ReadFrom(const Outset& outset, const std::shared_ptr<Consumer>& consumer,
                             const SourceRun& run) {
    run.progress.Connected();
    Reading reading(consumer, decoder_, run, outset.start, outset.ends);
    const std::stop_callback wake(run.stop, [&] { consumer->Wake(); });
    LEVADA_TRY(reading.Begin());
    while (true) {
      const Clock::time_point due = Clock::now() + settings_.discovery_interval;
      for (auto now = Clock::now(); now < due && !reading.done(); now = Clock::now()) {
        if (run.stop.stop_requested()) return reading.positions();
        Result<void> stepped = reading.Step(std::chrono::ceil<milliseconds>(due - now));
        if (!stepped) return Judged(std::move(stepped).error());
      }
      // This is also what notices that the brokers are gone, or that a topic was replaced as it was read.
      Positions reached = reading.positions();
      const bool changed = LEVADA_TRY(SurveyTopics(consumer->client(), settings_, reached)) != outset.survey;
      if (run.once ? reading.done() : changed) return reached;
    }
  }

  /// If retention has overtaken the reader, the next attempt skips what is gone. A log that was cut back
  /// still stops the run.
  [[nodiscard]] Error Judged(Error fault) const {
    const bool is_overtaken =
        fault.kind() == ErrorKind::kPositionLost &&
        fault.message().contains(rd_kafka_err2str(RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE));
    if (!is_overtaken || settings_.on_loss != OnLoss::kSkip) return fault;
    return std::move(fault).As(ErrorKind::kTransient).Hint("");
  }

  /// Each round is read as a `once` run would be, less its checkpoints.
  Result<void> ReadRounds(const SourceRun& run, std::optional<Positions> positions) {
    using enum RoundPacer::Haul;
    SourceRun round = run;
    round.once = true;
    round.emit = [&](Parcel parcel) {
      parcel.checkpoint = nullptr;
      return parcel.decode ? run.emit(std::move(parcel)) : Result<void>();
    };
    const std::shared_ptr<Consumer> consumer = LEVADA_TRY(Connect(round));
    RoundPacer pacer(settings_.rounds, kIdleRound);
    for (bool is_first = true; !run.stop.stop_requested(); is_first = false) {
      Outset outset = LEVADA_TRY(Look(consumer->client(), std::move(positions)));
      if (is_first) Announce(outset);
      const bool is_cut =
          settings_.rounds.size > 0 && BoundRound(outset.start, settings_.rounds.size, outset.ends);
      positions = LEVADA_TRY(ReadFrom(outset, consumer, round));
      if (run.stop.stop_requested()) break;
      LEVADA_TRY(run.emit({.checkpoint = [reached = *positions] { return ToCheckpoint(reached); }}));
      if (run.once) {
        if (is_cut) log::Info("the round is full, and more messages wait for the next run");
        break;
      }
      if (!pacer.AwaitNext(*positions == outset.start ? kNothing : (is_cut ? kPart : kAll), run.stop)) break;
    }
    return {};
  }

  Result<std::shared_ptr<Consumer>> Connect(const SourceRun& run) {
    Cluster cluster = settings_.cluster;
    cluster.stop = run.stop;
    auto consumer = Consumer::Connect(cluster, run.memory, run.once ? kFetchWaitOnce : kFetchWaitLive);
    if (FailedWith(consumer, ErrorKind::kStopped)) return consumer;
    // A broker that is starting or stopping may refuse a login that has worked before, as in joining a group.
    if (!consumer && (has_connected_ || settings_.share))
      return std::move(consumer).error().As(ErrorKind::kTransient);
    has_connected_ = consumer.has_value();
    return consumer;
  }

  void WarnOfMissing(const Survey& survey, const Positions& positions) {
    const auto is_news = [&](const std::string& topic) {
      return !survey.contains(topic) && missing_.insert(topic).second;
    };
    for (const PartitionId& id : positions | std::views::keys) {
      if (settings_.wants(id.topic) && is_news(id.topic))
        log::Warn("the topic {} is gone, with any messages that were not yet read", id.topic);
    }
    for (const std::string& topic : settings_.topics) {
      if (is_news(topic)) log::Warn("there is no topic {} yet", topic);
    }
    if (survey.empty() && settings_.topics.empty()) log::Warn("no topic matches topics_regex yet");
  }

  SourceSettings settings_;
  const std::unique_ptr<SourceGroup> group_ = settings_.group.empty() ? nullptr : MakeGroup(settings_);
  const std::shared_ptr<MessageDecoder> decoder_ =
      std::make_shared<MessageDecoder>(settings_.wrapping, settings_.headers);
  const std::unique_ptr<SourceSplitter> splitter_ = MakeSplitter(settings_, decoder_);
  bool has_connected_ = false;
  std::set<std::string> missing_;  ///< Topics that were warned of.
  std::optional<GroupMirror> mirror_;
};

}  // namespace

std::unique_ptr<Source> MakeSource(SourceSettings settings) {
  return std::make_unique<KafkaSource>(std::move(settings));
}

}  // namespace levada::kafka
