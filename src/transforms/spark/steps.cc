// `spark_sql`, and `flatten_structs` and `default_columns`, which write their own Spark SQL.

#include <fmt/ranges.h>

#include <algorithm>
#include <mutex>

#include "base/strings.h"
#include "transforms/bound_query.h"
#include "transforms/columns.h"
#include "transforms/spark/native.h"
#include "transforms/spark/round_query.h"
#include "transforms/spark/translation.h"

namespace levada::transforms {
namespace spark {
namespace {

Result<Translation> TranslateRows(const Query& query, const std::string& zone, const TableSchema& schema) {
  const Catalog catalog = [&](const Relation& /*input*/) -> Result<std::vector<Shape>> {
    return std::vector{LEVADA_TRY(Shape::Of(schema, fmt::format("{}()", duckdb::Input::kFunction)))};
  };
  return Translation::Of(query, Casts(zone), catalog, true);
}

/// Columns that the query passes on untouched are carried, and never enter DuckDB.
Result<TablePlan> PlanRows(const Query& query, const std::string& zone, const TableSchema& schema) {
  const Translation translation = LEVADA_TRY(TranslateRows(query, zone, schema));
  Layout layout;
  std::vector<Column> made;
  std::string items(kRowColumn);
  for (const Value& value : translation.columns) {
    if (value.carried) {
      layout.Add(schema.columns[*value.carried], {.index = *value.carried});
      layout.columns.back().name = *value.name;
      continue;
    }
    const auto [column, sql_type] = LEVADA_TRY(Store(*value.name, value.type));
    items += fmt::format(", {}::{}", value.sql, sql_type);
    layout.Add(column, {.made = true, .index = made.size()});
    made.push_back(column);
  }
  static std::once_flag registered;
  const duckdb::Instance& shared = *LEVADA_TRY(duckdb::Instance::Shared());
  std::call_once(registered, [&] { shared.WithConnection(RegisterNatives); });
  const std::string sql = fmt::format("SELECT {} FROM ({})", items, translation.sql);
  return BoundQuery::Plan(LEVADA_TRY(BoundQuery::OfPlainSql(sql, schema, std::move(made))),
                          std::move(layout));
}

/// SELECT `items` from the input.
Result<TablePlan> PlanItems(std::vector<Item> items, const TableSchema& schema) {
  return PlanRows({.items = std::move(items), .from = {.form = Relation::Form::kInput}}, "UTC", schema);
}

class SparkSql final : public Step {
 public:
  void Declare(OptionSet& options) override { job_.Declare(options); }

  Result<void> Prepare() override {
    LEVADA_TRY(job_.Prepare());
    if (!job_.script.files.empty())
      return Unsupported("a step that reads files, and not only " + std::string(kInputTable) + ",");
    if (!job_.script.reads_input) return Fail(ErrorKind::kConfig, "the query must read {}", kInputTable);
    return {};
  }

  /// Only a schema can tell, so this errs towards what stops a cascade.
  [[nodiscard]] Fate FateOf(const std::string& column) const override {
    return {column, Fate::Effect::kKept, true};
  }

  [[nodiscard]] Fate FateIn(const TableSchema& schema, const std::string& column) const override {
    const Result<Translation> translation = TranslateRows(*job_.script.result, job_.zone, schema);
    if (!translation || !scope.Selects(schema.name)) return FateAt(schema.name, column);
    Fate fate{column, Fate::Effect::kLost};
    for (const Value& value : translation->columns) {
      const bool keeps_name = EqualsIgnoringCase(*value.name, column);
      if (value.carried == FindColumn(schema.columns, column) && (keeps_name || fate.hidden())) {
        fate = {*value.name, Fate::Effect::kKept, true};
      }
    }
    return fate;
  }

  Result<TablePlan> Compile(const TableSchema& schema) const override {
    return PlanRows(*job_.script.result, job_.zone, schema);
  }

  [[nodiscard]] std::unique_ptr<Transform> ForRounds(const std::string& label) const override {
    return job_.script.treats_rows_alone ? nullptr : MakeRoundQuery(job_, scope, label);
  }

 private:
  Job job_;
};

class FlattenStructs final : public Step {
 public:
  void Declare(OptionSet& /*options*/) override {}
  Result<void> Prepare() override { return {}; }
  [[nodiscard]] Fate FateOf(const std::string& column) const override { return {column}; }

  Result<TablePlan> Compile(const TableSchema& schema) const override {
    std::vector<Item> items;
    for (const Column& column : schema.columns) {
      AddLeaves({.form = Expression::Form::kName, .text = column.name}, column.name,
                LEVADA_TRY(TypeOf(column)), items);
    }
    const auto is_column = [](const Item& item) { return item.value.form == Expression::Form::kName; };
    if (std::ranges::all_of(items, is_column)) return TablePlan::Carrying(Layout::Of(schema));
    return PlanItems(std::move(items), schema);
  }

 private:
  static void AddLeaves(const Expression& value, const std::string& name, const Type& type,
                        std::vector<Item>& items) {
    if (type.kind != Kind::kStruct) items.push_back({value, {name}});
    for (std::size_t i = 0; i < type.names.size(); ++i) {
      const Expression field{.form = Expression::Form::kField, .text = type.names[i], .arguments = {value}};
      AddLeaves(field, name + "_" + field.text, type.parts[i], items);
    }
  }
};

class DefaultColumns final : public Step {
 public:
  void Declare(OptionSet& options) override {
    const auto store = [this](const Setting& written) -> Result<void> {
      if (written.shape != Setting::Shape::kMap) return Fail(ErrorKind::kConfig, "takes a map of NAME: TEXT");
      for (const Setting& member : written.children) {
        if (!member.children.empty())
          return Fail(ErrorKind::kConfig, "'{}' needs one piece of text", member.key);
        defaults_.emplace_back(member.key, member.text);
      }
      return {};
    };
    options.AddNested("columns", "MAP", "", store, "The text, which may be empty, of each column to add.");
  }

  Result<void> Prepare() override { return defaults_.empty() ? MissingOption("columns") : Result<void>(); }
  [[nodiscard]] Fate FateOf(const std::string& column) const override { return {column}; }

  Result<TablePlan> Compile(const TableSchema& schema) const override {
    std::vector<Item> items{Item{{.form = Expression::Form::kStar}}};
    for (const auto& [name, text] : defaults_) {
      if (!FindColumn(schema.columns, name)) items.push_back({{.text = text, .type = Kind::kString}, {name}});
    }
    if (items.size() == 1) return TablePlan::Carrying(Layout::Of(schema));
    return PlanItems(std::move(items), schema);
  }

 private:
  NamedTexts defaults_;
};

}  // namespace
}  // namespace spark

std::unique_ptr<Step> MakeSparkSql() { return std::make_unique<spark::SparkSql>(); }
std::unique_ptr<Step> MakeFlattenStructs() { return std::make_unique<spark::FlattenStructs>(); }
std::unique_ptr<Step> MakeDefaultColumns() { return std::make_unique<spark::DefaultColumns>(); }

}  // namespace levada::transforms
