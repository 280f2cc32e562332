// `compute`, `flatten`, `filter` and `sql`, each of which is a RowQuery.

#include <algorithm>
#include <optional>

#include "base/strings.h"
#include "transforms/bound_query.h"
#include "transforms/columns.h"
#include "transforms/simple_condition.h"

namespace levada::transforms {
namespace {

using duckdb::QuoteName;
using duckdb::QuoteText;
using Effect = Fate::Effect;

/// A query that gives each expression under its name. The line ends keep a comment from swallowing the rest.
Result<RowQuery> ParseExpressions(const NamedTexts& expressions) {
  std::string selected;
  for (const auto& [name, expression] : expressions) {
    selected += fmt::format("{}({}\n) AS {}", selected.empty() ? "" : ", ", expression, QuoteName(name));
  }
  RowQuery query = LEVADA_TRY(RowQuery::Parse(fmt::format("SELECT {} FROM input", selected)));
  if (query.selected() != expressions.size()) return Fail(ErrorKind::kConfig, "its parentheses do not match");
  return query;
}

/// Lays out the table's columns with those of `added` in place of any that have their names, or at the end.
Layout Overlay(Layout layout, const Layout& added) {
  for (std::size_t i = 0; i < added.columns.size(); ++i) {
    if (const auto replaced = FindColumn(layout.columns, added.columns[i].name)) {
      layout.columns[*replaced] = added.columns[i];
      layout.sources[*replaced] = added.sources[i];
    } else {
      layout.Add(added.columns[i], added.sources[i]);
    }
  }
  return layout;
}

class Compute final : public Step {
 public:
  void Declare(OptionSet& options) override {
    AddMap(options, "columns", &expressions_, "The SQL expression of each column to add or replace.");
  }

  Result<void> Prepare() override {
    if (expressions_.empty()) return MissingOption("columns");
    for (const auto& expression : expressions_)
      LEVADA_TRY(ParseExpressions({expression}).While("{}", expression.first));
    query_ = LEVADA_TRY(ParseExpressions(expressions_));
    return {};
  }

  [[nodiscard]] Fate FateOf(const std::string& column) const override {
    const bool replaced = std::ranges::any_of(
        expressions_, [&](const auto& expression) { return EqualsIgnoringCase(expression.first, column); });
    return {column, replaced ? Effect::kRecomputed : Effect::kKept,
            query_.Reads(column) || !query_.Carriers(column).empty()};
  }

  Result<TablePlan> Compile(const TableSchema& schema) const override {
    const auto bound = LEVADA_TRY(BoundQuery::Bind(query_, schema));
    return BoundQuery::Plan(bound, Overlay(Layout::Of(schema), bound->result()));
  }

 private:
  NamedTexts expressions_;
  RowQuery query_;
};

class Flatten final : public Step {
 public:
  void Declare(OptionSet& options) override {
    options.Add("column", &column_, "The column that holds JSON.");
    AddMap(options, "members", &members_,
           "The SQL type of each member to make a column of. Dots reach inside.");
    options.Add("prefix", &prefix_, "What the new columns' names start with.");
    options.Add("keep", &keep_, "Whether the JSON column stays as well.");
  }

  Result<void> Prepare() override {
    if (column_.empty()) return MissingOption("column");
    if (members_.empty()) {
      return MissingOption("members").Hint(
          "list them, as in `members: {{channel: VARCHAR, coupon: INTEGER}}`");
    }
    NamedTexts expressions;
    for (const auto& [member, type] : members_) {
      std::string name = prefix_ + member;
      std::ranges::replace(name, '.', '_');
      const std::string_view extract =
          EqualsIgnoringCase(type, "JSON") ? "json_extract" : "json_extract_string";
      expressions.emplace_back(std::move(name),
                               fmt::format("CAST({}({}, {}) AS {})", extract, QuoteName(column_),
                                           QuoteText(JsonPointer(member)), type));
    }
    query_ = LEVADA_TRY(ParseExpressions(expressions));
    return {};
  }

  [[nodiscard]] Fate FateOf(const std::string& column) const override {
    if (!EqualsIgnoringCase(column, column_)) return {column};
    return {column, keep_ ? Effect::kKept : Effect::kLost, true};
  }

  Result<TablePlan> Compile(const TableSchema& schema) const override {
    const std::size_t document = LEVADA_TRY(RequireColumn(schema.columns, column_));
    const auto bound = LEVADA_TRY(BoundQuery::Bind(query_, schema));
    const Layout& members = bound->result();
    Layout layout;
    for (std::size_t i = 0; i < schema.columns.size(); ++i) {
      if (i != document || keep_) layout.Add(schema.columns[i], {.index = i});
      if (i != document) continue;
      for (std::size_t j = 0; j < members.columns.size(); ++j)
        layout.Add(members.columns[j], members.sources[j]);
    }
    return BoundQuery::Plan(bound, std::move(layout));
  }

 private:
  /// "a.b" as RFC 6901 writes it, which needs no quoting of unusual names.
  static std::string JsonPointer(std::string_view member) {
    std::string pointer = "/";
    for (const char c : member) {
      if (c == '~' || c == '/') {
        pointer += c == '~' ? "~0" : "~1";
      } else {
        pointer += c == '.' ? '/' : c;
      }
    }
    return pointer;
  }

  std::string column_;
  NamedTexts members_;
  std::string prefix_;
  bool keep_ = false;
  RowQuery query_;
};

class Filter final : public Step {
 public:
  void Declare(OptionSet& options) override {
    options.Add("where", &where_, "The SQL condition that a row must meet.");
  }

  Result<void> Prepare() override {
    if (where_.empty()) return MissingOption("where");
    simple_ = SimpleCondition::Parse(where_);
    if (!simple_) query_ = LEVADA_TRY(ParseQuery());
    return {};
  }

  [[nodiscard]] Fate FateOf(const std::string& column) const override {
    return {column, Effect::kKept, simple_ ? simple_->Reads(column) : query_.Reads(column)};
  }

  Result<TablePlan> Compile(const TableSchema& schema) const override {
    if (auto test = simple_ ? BindCondition(*simple_, schema) : std::nullopt) {
      return TablePlan{schema.columns, *std::move(test)};
    }
    return BoundQuery::Plan(LEVADA_TRY(BoundQuery::Bind(LEVADA_TRY(ParseQuery()), schema)),
                            Layout::Of(schema));
  }

 private:
  Result<RowQuery> ParseQuery() const {
    return RowQuery::Parse(fmt::format("SELECT * FROM input WHERE ({}\n)", where_));
  }

  std::string where_;
  std::optional<SimpleCondition> simple_;
  RowQuery query_;  ///< Only if the condition is not simple.
};

class Sql final : public Step {
 public:
  void Declare(OptionSet& options) override {
    options.Add("query", &text_, "A SELECT over the table `input` that treats each row by itself.");
  }

  Result<void> Prepare() override {
    if (text_.empty()) return MissingOption("query");
    query_ = LEVADA_TRY(RowQuery::Parse(text_));
    return {};
  }

  [[nodiscard]] Fate FateOf(const std::string& column) const override {
    const std::vector<std::string> carriers = query_.Carriers(column);
    if (carriers.empty()) return {column, Effect::kLost};
    const bool keeps_name = std::ranges::contains(carriers, column);
    return {keeps_name ? column : carriers.front(), Effect::kKept, query_.Reads(column)};
  }

  Result<TablePlan> Compile(const TableSchema& schema) const override {
    const auto bound = LEVADA_TRY(BoundQuery::Bind(query_, schema));
    return BoundQuery::Plan(bound, bound->result());
  }

 private:
  std::string text_;
  RowQuery query_;
};

}  // namespace

std::unique_ptr<Step> MakeCompute() { return std::make_unique<Compute>(); }
std::unique_ptr<Step> MakeFlatten() { return std::make_unique<Flatten>(); }
std::unique_ptr<Step> MakeFilter() { return std::make_unique<Filter>(); }
std::unique_ptr<Step> MakeSql() { return std::make_unique<Sql>(); }

}  // namespace levada::transforms
