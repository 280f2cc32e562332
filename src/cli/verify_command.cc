#include "cli/verify_command.h"

#include <fmt/ranges.h>

#include <cstdio>

#include "base/guarded.h"
#include "base/log.h"
#include "cli/supervisor.h"
#include "engine/reconcile/verifier.h"
#include "formats/value_writer.h"

namespace levada::cli {
namespace {

using reconcile::Differences;
using reconcile::Fault;

std::string_view RepairOf(Fault fault) {
  constexpr std::array<std::string_view, reconcile::kFaults.size()> kRepairs{"delete", "replace", "update",
                                                                             "insert"};
  return kRepairs[std::to_underlying(fault)];
}

/// Writes a line of JSON for each row of one table that differs.
class Listing {
 public:
  Listing(const Differences& differences, bool names_repairs)
      : differences_(differences),
        yardstick_(*differences.yardstick()),
        schema_(*yardstick_.schema()),
        identity_(yardstick_.identity()),
        names_repairs_(names_repairs) {
    for (const std::size_t column : identity_) writers_.emplace_back(schema_.columns[column], utc_);
  }

  Result<void> Write() {
    for (const Fault fault : reconcile::kFaults) {
      LEVADA_TRY(differences_.ForEach(
          fault, [&](const reconcile::RowPair& rows) { return WriteLine(fault, rows); }));
    }
    return std::fflush(stdout) == 0 ? Result<void>() : FailWithErrno("writing to", "standard output");
  }

 private:
  Result<void> WriteLine(Fault fault, const reconcile::RowPair& rows) {
    line_.Truncate(0);
    line_.Append(fmt::format(R"({{"db":{},"tableName":{},"difference":"{}","key":{{)",
                             QuoteJson(schema_.name.database), QuoteJson(schema_.name.table), fault));
    AppendKey(LEVADA_TRY(yardstick_.Unpack(rows.fed.empty() ? rows.kept : rows.fed, 1)));
    line_.Append("}");
    if (fault == Fault::kChanged) {
      std::vector<std::string> names;
      for (const std::size_t column : yardstick_.DifferingColumns(rows.kept, rows.fed)) {
        names.push_back(QuoteJson(schema_.columns[column].name));
      }
      line_.Append(fmt::format(R"(,"columns":[{}])", fmt::join(names, ",")));
    }
    if (names_repairs_) line_.Append(fmt::format(R"(,"repair":"{}")", RepairOf(fault)));
    line_.Append("}\n");
    // One call, so that the lines of several pipelines do not mix.
    if (std::fwrite(line_.data(), line_.size(), 1, stdout) != 1)
      return FailWithErrno("writing to", "standard output");
    return {};
  }

  void AppendKey(const TableRows& row) {
    for (std::size_t part = 0; part < identity_.size(); ++part) {
      line_.Append(
          fmt::format("{}{}:", part == 0 ? "" : ",", QuoteJson(schema_.columns[identity_[part]].name)));
      const ColumnView view = ColumnView::Of(row, identity_[part]);
      const ValueWriter& writer = writers_[part];
      char* at = line_.Reserve(writer.room());
      line_.EndAt(view.HasValue(0) ? writer.Write(line_, at, view, 0) : writer.WriteNote(at, view.NoteAt(0)));
    }
  }

  const Differences& differences_;
  const reconcile::Yardstick& yardstick_;
  const TableSchema& schema_;
  const std::vector<std::size_t> identity_;
  const bool names_repairs_;
  const TimeZone utc_;
  std::vector<ValueWriter> writers_;
  ByteBuffer line_;
};

Result<void> Report(const reconcile::Verifier& verifier, bool names_repairs) {
  for (const reconcile::Mending& finding : verifier.findings()) {
    const Differences& differences = finding.differences;
    if (differences.strays) LEVADA_TRY(Listing(*differences.strays, names_repairs).Write());
    LEVADA_TRY(Listing(differences, names_repairs).Write());
    std::vector<std::string> counts;
    for (const Fault fault : reconcile::kFaults) {
      if (differences.count(fault) > 0)
        counts.push_back(fmt::format("{} {}", differences.count(fault), fault));
    }
    log::Info("{}: {}", differences.place(), fmt::join(counts, ", "));
  }
  return {};
}

Result<void> Examine(reconcile::Verifier& verifier, const RunCommand& command) {
  LEVADA_TRY(verifier.Survey());
  const bool repairs = command.repair && !command.dry_run && verifier.wrong_rows() > 0;
  Result<void> repaired = repairs ? verifier.Repair().While("repairing") : Result<void>();
  if (!repaired && repaired.error().kind() == ErrorKind::kStopped) return repaired;
  LEVADA_TRY(Report(verifier, command.dry_run || (repairs && repaired)));
  LEVADA_TRY(repaired);

  const std::uint64_t wrong = verifier.wrong_rows();
  if (wrong == 0) {
    log::Info("the sink equals the source");
  } else if (repairs) {
    log::Info("mended {} {}", wrong, wrong == 1 ? "row" : "rows");
  } else {
    if (command.dry_run) LEVADA_TRY(verifier.CheckDeletions());
    return Fail(ErrorKind::kFailed, "{} {}", wrong, wrong == 1 ? "row differs" : "rows differ")
        .Hint("{} mends {}", command.dry_run ? "--repair without --dry-run" : "--repair",
              wrong == 1 ? "it" : "them");
  }
  return {};
}

RunReport VerifyPipeline(const Pipeline& pipeline, const RunCommand& command, const std::stop_token& stop) {
  log::TagThread(pipeline.label);
  Result<reconcile::Verifier> verifier = reconcile::Verifier::Make(pipeline, stop);
  if (!verifier) return {std::move(verifier).error()};
  Result<void> outcome = Guarded([&] { return Examine(*verifier, command); });
  // Only a verdict may have status 0.
  if (!outcome && outcome.error().kind() == ErrorKind::kStopped) {
    outcome = Fail(ErrorKind::kFailed, "stopped before the end");
  }
  return {std::move(outcome), verifier->compared_rows()};
}

}  // namespace

Result<ExitStatus> Verify(std::span<const Job> jobs, const RunCommand& command) {
  std::vector<Job> checks;
  checks.reserve(jobs.size());
  for (const Job& job : jobs) {
    checks.push_back({[&](PipelineRunner& /*runner*/, const std::stop_token& stop) -> RunReport {
      if (!job.pipeline) return {Fail(ErrorKind::kConfig, "a server keeps no tables to compare")};
      return VerifyPipeline(*job.pipeline, command, stop);
    }});
  }
  return RunToEnd(std::move(checks));
}

}  // namespace levada::cli
