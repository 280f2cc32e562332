#include <mutex>

#include "base/strings.h"
#include "transforms/arrow_exchange.h"
#include "transforms/columns.h"
#include "transforms/step.h"

namespace levada::transforms {
namespace {

class Exec final : public Step {
 public:
  void Declare(OptionSet& options) override {
    options.AddNested(
        "command", "LIST", "", [this](const Setting& written) { return ReadCommand(written); },
        "The program and its arguments, as a list. No shell reads them.");
    options.Add("unchanged", &unchanged_,
                "Columns that are taken from the input and not from the program's answer.");
    options.Add("timeout", &timeout_, "How long the program may take over one batch.");
  }

  Result<void> Prepare() override {
    if (command_.empty()) return MissingOption("command");
    if (timeout_.count() == 0) return Fail(ErrorKind::kConfig, "`timeout` must be above 0");
    return {};
  }

  /// Nothing is known of what the program does, except what the user promises.
  [[nodiscard]] Fate FateOf(const std::string& column) const override {
    return {column, MatchesAny(unchanged_, column) ? Fate::Effect::kKept : Fate::Effect::kRecomputed, true};
  }

  Result<TablePlan> Compile(const TableSchema& schema) const override {
    const std::vector<std::size_t> unchanged = LEVADA_TRY(MatchColumns(schema.columns, unchanged_, false));
    const TableRows no_rows = RowsBuilder(TableSchema::Make(schema.name, schema.columns), 0).Finish();
    const auto reply = LEVADA_TRY(AskProgram(no_rows, {}));
    const SchemaPtr made = TableSchema::Make({}, LEVADA_TRY(ColumnsOfReply(*reply, schema)));

    Layout layout = Layout::Of(*made);
    for (ColumnSource& source : layout.sources) source.made = true;
    for (const std::size_t column : unchanged) {
      const std::size_t place = LEVADA_TRY(
          RequireColumn(made->columns, schema.columns[column].name).While("in the program's answer"));
      layout.columns[place] = schema.columns[column];
      layout.sources[place] = {.index = column};
    }
    return TablePlan{std::move(layout.columns),
                     [this, made, sources = std::move(layout.sources)](
                         const TableRows& rows, Runs runs, const SchemaPtr& output) -> Result<Transformed> {
                       return Assemble(rows, LEVADA_TRY(Run(rows, LiveImages(runs), made)), sources, output);
                     }};
  }

 private:
  Result<void> ReadCommand(const Setting& written) {
    if (written.shape != Setting::Shape::kText) {
      command_ = LEVADA_TRY(ListOf(written));
    } else if (written.text.contains(' ')) {
      return Fail(ErrorKind::kConfig, "no shell splits it into words")
          .Hint("write a list, such as [python3, program.py], or [sh, -c, \"...\"] for a shell");
    } else if (!written.text.empty()) {
      command_ = {written.text};
    }
    return {};
  }

  Result<Answer> Run(const TableRows& rows, std::span<const LiveImage> images, const SchemaPtr& made) const {
    for (std::size_t column = 0; column < rows.notes.size(); ++column) {
      if (!MatchesAny(unchanged_, rows.schema->columns[column].name))
        LEVADA_TRY(RequirePresent(rows, column, images));
    }
    return ReadReply(*LEVADA_TRY(AskProgram(rows, images)), made, rows, images);
  }

  /// After a failure the two sides are out of step, so every later request fails alike.
  Result<std::shared_ptr<arrow::RecordBatch>> AskProgram(const TableRows& rows,
                                                         std::span<const LiveImage> images) const {
    const std::scoped_lock lock(mutex_);
    if (program_ && *program_ == nullptr) program_ = Program::Start(command_);
    if (!program_) return program_.error();
    auto reply = Ask(**program_, rows, images, timeout_);
    if (!reply) program_ = reply.error();
    return reply;
  }

  std::vector<std::string> command_;
  std::vector<std::string> unchanged_;
  std::chrono::milliseconds timeout_ = std::chrono::minutes(1);

  mutable std::mutex mutex_;
  mutable Result<std::unique_ptr<Program>> program_;  ///< Null until it is first needed.
};

}  // namespace

std::unique_ptr<Step> MakeExec() { return std::make_unique<Exec>(); }

}  // namespace levada::transforms
