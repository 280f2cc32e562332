#include "connectors/sql/source_connector.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "base/strings.h"
#include "config/quantity.h"
#include "connectors/sql/source/method.h"
#include "connectors/sql/source/method_options.h"
#include "connectors/sql/source/server_zone.h"
#include "engine/source.h"

namespace levada::sql {
namespace {

constexpr std::string_view kLog = "log";
constexpr std::string_view kDiff = "diff";

class CaptureConnector final : public SourceConnector {
 public:
  CaptureConnector(std::unique_ptr<DatabaseOptions> database, std::unique_ptr<SourceConnector> log)
      : database_(std::move(database)), log_(std::move(log)), capture_(log_ ? kLog : "") {
    methods_.emplace("copy", MakeCopyMethod());
    methods_.emplace(kDiff, MakeDiffMethod());
    methods_.emplace("poll", MakePollMethod());
    methods_.emplace("trigger", MakeTriggerMethod());
  }

  void Declare(OptionSet& options) override {
    options.AddParsed(
        "capture", fmt::to_string(fmt::join(Choices(), "|")), capture_,
        [this](std::string_view text) { return Choose(text); },
        "How changes are found. copy finds none, and reads every row in each round.");
    database_->Declare(options);
    if (log_) options_.Add({kLog}, [this](OptionSet& own) { log_->Declare(own); });
    options_.Add({std::from_range, std::views::keys(methods_)},
                 [this](OptionSet& own) { DeclareShared(own); });
    for (const auto& [name, method] : methods_) {
      // One file serves both `run` and `verify`, which takes the options of diff.
      options_.Add(name == kDiff ? Choices() : std::vector{name},
                   [&](OptionSet& own) { method->Declare(own); });
    }
    options_.Declare(options);
  }

  Result<std::unique_ptr<Source>> Make(const Url& url, const PipelineContext& context) override {
    if (capture_.empty() && !context.verifies) {
      return Fail(ErrorKind::kConfig, "capture is not set")
          .Hint("choose among {}; docs/sync.md compares them", fmt::join(Choices(), ", "));
    }
    LEVADA_TRY(options_.Check(capture_.empty() ? kDiff : capture_));
    if (capture_ == kLog && !context.verifies) return log_->Make(url, context);

    Wanted wanted = wanted_;
    if (context.verifies && methods_.contains(capture_)) methods_.at(capture_)->Restrict(wanted);
    Subject subject{.database = LEVADA_TRY(database_->Locate(url, Role::kSource)),
                    .scheme = url.scheme,
                    .interval = interval_};
    if (ChoosesByClock(wanted.query)) subject.database = InServerZone(subject.database);
    subject.selection = LEVADA_TRY(Selection::Make(std::move(wanted), *subject.database));
    return methods_.at(context.verifies ? kDiff : capture_)->Make(std::move(subject), context);
  }

 private:
  [[nodiscard]] std::vector<std::string_view> Choices() const {
    std::vector<std::string_view> choices(std::from_range, std::views::keys(methods_));
    if (log_) choices.insert(choices.begin(), kLog);
    return choices;
  }

  Result<void> Choose(std::string_view text) {
    const std::vector<std::string_view> choices = Choices();
    const auto choice = std::ranges::find(choices, AsciiLower(TrimSpace(text)));
    if (choice == choices.end())
      return Fail(ErrorKind::kConfig, "'{}' is not one of: {}", text, fmt::join(choices, ", "));
    capture_ = *choice;
    return {};
  }

  void DeclareShared(OptionSet& options) {
    options.Add("tables", &wanted_.tables,
                "The tables to capture, as TABLE or SCHEMA.TABLE with shell wildcards, or as /REGEX/. By "
                "default all.");
    options.Add("exclude", &wanted_.exclude, "Tables to leave out, in the same form.");
    options.Add("query", &wanted_.query,
                "A SELECT whose rows to capture, in place of tables. Not with capture=log.");
    options.Add("table", &wanted_.table, "The name of the query's rows, if not `query`.");
    options.Add("key", &wanted_.key,
                "The columns that identify a row, in place of the primary key. Not with capture=log.");
    options.AddParsed(
        "interval", "DURATION", "",
        [this](std::string_view text) -> Result<void> {
          interval_ = LEVADA_TRY(ParseDuration(text));
          return {};
        },
        "The pause between rounds of queries. Each way to capture has a default that suits it.");
  }

  std::unique_ptr<DatabaseOptions> database_;
  std::unique_ptr<SourceConnector> log_;
  std::map<std::string_view, std::unique_ptr<Method>> methods_;
  MethodOptions options_;
  std::string_view capture_;
  Wanted wanted_;
  std::optional<std::chrono::milliseconds> interval_;
};

}  // namespace

std::unique_ptr<SourceConnector> MakeSourceConnector(Engine engine) {
  return MakeSourceConnector(DatabaseOptions::Make(engine), nullptr);
}

std::unique_ptr<SourceConnector> MakeSourceConnector(std::unique_ptr<DatabaseOptions> database,
                                                     std::unique_ptr<SourceConnector> log) {
  return std::make_unique<CaptureConnector>(std::move(database), std::move(log));
}

}  // namespace levada::sql
