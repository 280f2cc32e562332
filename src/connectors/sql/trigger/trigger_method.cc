#include <random>

#include "base/strings.h"
#include "connectors/sql/source/method.h"
#include "connectors/sql/trigger/inspector.h"
#include "connectors/sql/trigger/phrases.h"
#include "connectors/sql/trigger/reader.h"
#include "connectors/sql/trigger/receipts.h"
#include "connectors/sql/trigger/upkeep.h"
#include "engine/source.h"
#include "model/table_pattern.h"

namespace levada::sql {
namespace trigger {
namespace {

/// Leaves room in a trigger's name, which may have 63 bytes, for the table, a parent and the event.
constexpr std::size_t kLongestStem = 40;

std::int64_t DrawOwner() {
  std::random_device random;
  return std::uniform_int_distribution<std::int64_t>(1)(random);
}

class TriggerSource final : public Source, public Upkeep {
 public:
  using Upkeep::Upkeep;

  Result<void> Read(const SourceRun& run) override {
    Reader reader(settings(), run, owner_, adoption_);
    Result<void> read = reader.Run();
    if (reader.rounds() > 0) last_fault_.clear();
    if (read || !reader.has_started() || read.error().kind() == ErrorKind::kStopped ||
        read.error().kind() == ErrorKind::kPositionLost) {
      return read;
    }
    // A statement may fail because its table was altered under it, which a new start would notice first.
    const bool is_new = std::exchange(last_fault_, read.error().message()) != read.error().message();
    return is_new ? std::move(read).error().As(ErrorKind::kTransient) : std::move(read).error();
  }

  void Acknowledge(const Checkpoint& checkpoint) override { receipts_.Take(checkpoint); }
  [[nodiscard]] bool lets_go() const override { return true; }

  [[nodiscard]] std::unique_ptr<SourceInspector> Inspect() const override {
    return MakeInspector(settings());
  }

 private:
  const std::int64_t owner_ = DrawOwner();
  Adoption adoption_;
  Receipts receipts_{settings(), owner_, adoption_};
  std::string last_fault_;
};

class TriggerMethod final : public Method {
 public:
  void Declare(OptionSet& options) override {
    options.AddChoice(
        "triggers", &installer_, {"install", "external", "none"},
        "Who makes levada's triggers: levada, an administrator with `levada triggers print`, or, "
        "beside an adopted log, nobody.");
    options.Add(
        "log_table", &log_.table,
        "The log to adopt, if log_flag is set. Otherwise the start of the names of levada's own logs and "
        "triggers, which by default is made of the pipeline's name.");
    options.Add("log_key", &log_.key,
                "An adopted log's columns for the key, if they are not named as the table's.");
    options.Add("log_operation", &log_.operation, "An adopted log's column that says I, U or D.");
    options.Add("log_flag", &log_.flag, "An adopted log's column that says whether a row is pending.");
    options.Add("log_pending", &log_.pending, "What log_flag holds for a row that is pending.");
    options.Add("log_done", &log_.done, "What levada sets log_flag to once the sink has the change.");
  }

  void Restrict(Wanted& wanted) const override {
    if (log_.table.empty()) return;
    const std::size_t dot = log_.table.find('.');
    const std::string table = TablePattern::Escape(log_.table.substr(dot + 1));
    wanted.exclude.push_back(log_.flag.empty() ? "*." + AsciiLower(table) + "_????????" : "*." + table);
  }

  Result<std::unique_ptr<Source>> Make(Subject subject, const PipelineContext& context) override {
    if (subject.selection->is_query()) {
      return Fail(ErrorKind::kConfig, "a query can have no triggers")
          .Hint("name its table in `tables` and add transforms, or use capture=poll or diff");
    }
    Settings settings{std::move(subject), installer_, "levada_" + Digest(context.name)};
    if (!(log_.flag + log_.pending + log_.done + log_.operation).empty() || !log_.key.empty()) {
      if (log_.table.empty() || log_.flag.empty() || log_.pending.empty() || log_.done.empty() ||
          log_.pending == log_.done) {
        return Fail(ErrorKind::kConfig,
                    "to adopt a log, set log_table, log_flag, and two values in log_pending and log_done");
      }
      settings.adopted = log_;
    } else if (installer_ == Installer::kNobody) {
      return Fail(ErrorKind::kConfig, "with triggers=none there must be a log to adopt");
    } else if (!log_.table.empty()) {
      if (log_.table.size() > kLongestStem || log_.table.contains('.')) {
        return Fail(ErrorKind::kConfig, "log_table may have {} bytes and no dot", kLongestStem)
            .Hint("each log lies in its table's database");
      }
      // MySQL may fold the names of tables.
      settings.stem = AsciiLower(log_.table);
    }
    return std::make_unique<TriggerSource>(std::move(settings));
  }

 private:
  Installer installer_ = Installer::kLevada;
  AdoptedLog log_;
};

}  // namespace
}  // namespace trigger

std::unique_ptr<Method> MakeTriggerMethod() { return std::make_unique<trigger::TriggerMethod>(); }

}  // namespace levada::sql
