// `select` and `rename`, which copy no value.

#include <algorithm>

#include "base/strings.h"
#include "transforms/columns.h"
#include "transforms/step.h"

namespace levada::transforms {
namespace {

constexpr std::string_view kOptionalHelp = "Whether a table may lack a column that is named here.";

class Select final : public Step {
 public:
  void Declare(OptionSet& options) override {
    options.Add("columns", &columns_, "The columns to keep, in this order. Wildcards work.");
    options.Add("drop", &drop_, "Columns to remove. Wildcards work.");
    options.Add("optional", &optional_, kOptionalHelp);
  }

  Result<void> Prepare() override {
    if (columns_.empty()) return MissingOption("columns");
    return {};
  }

  [[nodiscard]] Fate FateOf(const std::string& column) const override {
    const bool kept = MatchesAny(columns_, column) && !MatchesAny(drop_, column);
    return {column, kept ? Fate::Effect::kKept : Fate::Effect::kLost};
  }

  Result<TablePlan> Compile(const TableSchema& schema) const override {
    const std::vector<std::size_t> dropped = LEVADA_TRY(MatchColumns(schema.columns, drop_, optional_));
    Layout layout;
    for (const std::size_t column : LEVADA_TRY(MatchColumns(schema.columns, columns_, optional_))) {
      if (!std::ranges::contains(dropped, column)) layout.Add(schema.columns[column], {.index = column});
    }
    return TablePlan::Carrying(std::move(layout));
  }

 private:
  std::vector<std::string> columns_{"*"};
  std::vector<std::string> drop_;
  bool optional_ = false;
};

class Rename final : public Step {
 public:
  void Declare(OptionSet& options) override {
    AddMap(options, "columns", &names_, "The new name of each column.");
    options.Add("optional", &optional_, kOptionalHelp);
  }

  Result<void> Prepare() override {
    if (names_.empty()) return MissingOption("columns");
    return {};
  }

  [[nodiscard]] Fate FateOf(const std::string& column) const override {
    for (const auto& [from, to] : names_) {
      if (EqualsIgnoringCase(from, column)) return {to};
    }
    return {column};
  }

  Result<TablePlan> Compile(const TableSchema& schema) const override {
    if (!optional_) {
      for (const auto& [from, to] : names_) LEVADA_TRY(RequireColumn(schema.columns, from));
    }
    return CompilePart(schema);
  }

 private:
  NamedTexts names_;
  bool optional_ = false;
};

}  // namespace

std::unique_ptr<Step> MakeSelect() { return std::make_unique<Select>(); }
std::unique_ptr<Step> MakeRename() { return std::make_unique<Rename>(); }

}  // namespace levada::transforms
