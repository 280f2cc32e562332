#include "cli/reset_command.h"

#include <fmt/ranges.h>

#include <utility>

#include "base/guarded.h"
#include "cli/answers.h"
#include "engine/reset.h"

namespace levada::cli {
namespace {

struct Change {
  std::string title;
  std::shared_ptr<Pipeline> part;
  ResetPlan plan;
};

/// A label is the name of a pipeline, that of a part, or both with a space between.
bool IsCalled(const Job& job, const Pipeline& part, const std::string& name) {
  return job.watched.name == name || part.label == name || job.label == name ||
         part.label == job.label + ' ' + name;
}

/// Every change is planned before any is made, so that a mistake in the flags changes nothing.
Result<std::vector<Change>> PlanAll(std::span<const Job> jobs, const RunCommand& command,
                                    const ResetWish& wish) {
  std::vector<Change> changes;
  std::vector<std::string> others;
  for (const Job& job : jobs) {
    for (const std::shared_ptr<Pipeline>& part : LEVADA_TRY(job.parts())) {
      if (command.reset.part && !IsCalled(job, *part, *command.reset.part)) {
        others.push_back(part->label.empty() ? job.watched.name : part->label);
        continue;
      }
      if (job.writes_stdout && !command.state) {
        return Fail(ErrorKind::kConfig, "standard output keeps no position without --state")
            .Hint("give the --state that the pipeline runs with");
      }
      const std::string& name = job.watched.name;
      Result<ResetPlan> plan = Guarded([&] { return PlanReset(*part, wish); });
      if (!part->label.empty()) plan = std::move(plan).While("{}", part->label);
      changes.emplace_back(part == job.pipeline ? name : fmt::format("{}, part {}", name, part->label), part,
                           LEVADA_TRY(std::move(plan)));
    }
  }
  if (!changes.empty()) return changes;
  if (others.empty()) return Fail(ErrorKind::kConfig, "no part of this pipeline has a position yet");
  return Fail(ErrorKind::kConfig, "no part is called '{}'", *command.reset.part)
      .Hint("the parts are: {}", fmt::join(others, ", "));
}

Result<std::optional<Backlog>> ShowPosition(std::string_view label, const Pipeline& part,
                                            const std::optional<Checkpoint>& position) {
  if (!position) {
    LEVADA_TRY(SayRow(label, "no position"));
    return std::nullopt;
  }
  const Standing standing = StandingOf(part, *position);
  if (standing.positions.empty()) LEVADA_TRY(SayRow(label, "the beginning"));
  for (const auto& [name, value] : standing.positions)
    LEVADA_TRY(SayRow(std::exchange(label, ""), fmt::format("{}: {}", name, value)));
  return standing.backlog;
}

std::string EffectOfMove(const std::optional<Backlog>& before, const std::optional<Backlog>& after) {
  if (!before || !after || before->unit != after->unit || before->amount == after->amount)
    return "goes on from there. What lies before is never delivered, and what lies after may come twice";
  if (after->amount > before->amount) {
    return fmt::format("repeats about {} that the sink has had",
                       Spelled({after->amount - before->amount, after->unit}));
  }
  return fmt::format("skips about {}, which the sink will never have",
                     Spelled({before->amount - after->amount, after->unit}));
}

Result<void> Show(const Change& change, const ResetWish& wish) {
  const ResetPlan& plan = change.plan;
  LEVADA_TRY(Say(change.title));
  if (plan.changes_nothing())
    return SayRow("unchanged", plan.from ? "the next run does that as it is" : "no position is saved");

  std::optional<Backlog> before;
  if (plan.unfit) {
    LEVADA_TRY(SayRow("from", plan.unfit->message()));
  } else {
    before = LEVADA_TRY(ShowPosition("from", *change.part, plan.from));
  }
  const std::optional<Backlog> after = LEVADA_TRY(ShowPosition("to", *change.part, plan.to));

  const auto next_run = [](std::string_view does) { return SayRow("next run", does); };
  if (wish.position == kSnapshotPosition) return next_run("truncates every table and copies it again");
  if (wish.position) LEVADA_TRY(next_run(EffectOfMove(before, after)));
  if (!wish.tables.empty())
    LEVADA_TRY(next_run(fmt::format("truncates and copies again: {}", fmt::join(wish.tables, ", "))));
  if (plan.to) return {};
  LEVADA_TRY(next_run("begins as a first run does, so it may repeat what the sink has, or skip what waits"));
  if (!change.part->sink->traits().keeps_tables) return {};
  return SayRow("sink's tables",
                "keep their rows, so deleted ones stay and those with no key double; from a database, "
                "--position snapshot avoids both");
}

Result<void> ResetAll(std::span<const Job> jobs, const RunCommand& command) {
  const ResetWish wish{command.reset.position, command.reset.tables};
  for (Change& change : LEVADA_TRY(PlanAll(jobs, command, wish))) {
    if (!command.dry_run)
      change.plan = LEVADA_TRY(Guarded([&] { return levada::Reset(*change.part, wish, change.plan); }));
    LEVADA_TRY(Show(change, wish));
  }
  return command.dry_run ? Say("This was a dry run, and nothing was changed.") : Result<void>();
}

}  // namespace

Result<ExitStatus> Reset(std::span<const Job> jobs, const RunCommand& command) {
  Hush(command, log::Level::kWarning);
  const Result<void> done = ResetAll(jobs, command);
  if (done) return ExitStatus::kDone;
  log::Report(done.error());
  return done.error().kind() == ErrorKind::kConfig ? ExitStatus::kBadConfig : ExitStatus::kFailed;
}

}  // namespace levada::cli
