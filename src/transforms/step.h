#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "engine/transform.h"
#include "transforms/layout.h"
#include "transforms/scope.h"

namespace levada::transforms {

/// What a step does to a column. Keys, foreign keys, cascades and schema changes all follow from this.
struct Fate {
  enum class Effect : std::uint8_t {
    kKept,
    kHashed,      ///< Hidden, but equal values stay equal.
    kRecomputed,  ///< Replaced by other values.
    kLost,        ///< Dropped or blanked.
  };

  [[nodiscard]] bool hidden() const { return effect == Effect::kHashed || effect == Effect::kLost; }
  [[nodiscard]] bool joinable() const { return effect == Effect::kKept || effect == Effect::kHashed; }

  std::string name;  ///< In the output.
  Effect effect = Effect::kKept;
  bool read = false;  ///< Other columns depend on it, or whether the row passes does.
};

/// What a step does to the rows of one schema.
struct TablePlan {
  using Apply = std::function<Result<Transformed>(const TableRows& rows, Runs runs, const SchemaPtr& output)>;

  /// A plan that only picks and names columns.
  static TablePlan Carrying(Layout layout);

  std::vector<Column> columns;
  Apply apply;  ///< Called from many threads at once. `output` has `columns`.
};

/// A transform that works on the rows of a table. MakeStepRunner keeps the rest of the batch in line with it.
/// The const methods are called from many threads at once.
class Step {
 public:
  virtual ~Step() = default;

  /// Binds the step's own options.
  virtual void Declare(OptionSet& options) = 0;

  /// Called once the options are set. Checks what it can without a table.
  virtual Result<void> Prepare() = 0;

  /// For a column of that name in a selected table.
  [[nodiscard]] virtual Fate FateOf(const std::string& column) const = 0;

  /// Called once for each schema that the step touches. The plan must not own `schema`.
  virtual Result<TablePlan> Compile(const TableSchema& schema) const = 0;

  /// See Transform::masks.
  [[nodiscard]] virtual bool masks() const { return false; }

  /// Null unless the step needs whole rounds. If it does, this runs it in place of a step runner.
  [[nodiscard]] virtual std::unique_ptr<Transform> ForRounds(const std::string& /*label*/) const {
    return nullptr;
  }

  // Only a step that reaches beyond its own tables, or changes values and leaves them joinable, needs these.

  [[nodiscard]] virtual bool Touches(const TableSchema& schema) const { return scope.Selects(schema.name); }
  [[nodiscard]] virtual Fate FateIn(const TableSchema& schema, const std::string& column) const {
    return FateAt(schema.name, column);
  }
  /// As Compile, for some columns of a table, such as a cascade has. By default it only renames them.
  [[nodiscard]] virtual TablePlan CompilePart(const TableSchema& schema) const;

  /// FateOf, for a table that may not be selected.
  [[nodiscard]] Fate FateAt(const TableName& table, const std::string& column) const {
    return scope.Selects(table) ? FateOf(column) : Fate{column};
  }

  Scope scope;
};

/// `label` starts the step's errors.
std::unique_ptr<Transform> MakeStepRunner(std::unique_ptr<const Step> step, std::string label);

std::unique_ptr<Step> MakeSelect();
std::unique_ptr<Step> MakeRename();
std::unique_ptr<Step> MakeCompute();
std::unique_ptr<Step> MakeFilter();
std::unique_ptr<Step> MakeMask();
std::unique_ptr<Step> MakeFlatten();
std::unique_ptr<Step> MakeSql();
std::unique_ptr<Step> MakeSparkSql();
std::unique_ptr<Step> MakeFlattenStructs();
std::unique_ptr<Step> MakeDefaultColumns();
std::unique_ptr<Step> MakeExec();
std::unique_ptr<Step> MakeConform();

}  // namespace levada::transforms
