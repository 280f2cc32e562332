#pragma once

#include <span>
#include <string>
#include <vector>

#include "transforms/spark/functions.h"
#include "transforms/spark/translation.h"

namespace levada::transforms::spark {

/// Translates one query. Every column of every SELECT gets a name in DuckDB that no other has, so all names
/// are looked up here, by Spark's rules.
class Translator {
 public:
  struct Attribute {
    Value value;
    std::string table;
    bool needs_table = false;  ///< Neither `*` nor its name alone finds it.
  };

  struct Table {
    [[nodiscard]] Values values() const;

    std::string sql;  ///< A SELECT.
    std::vector<Attribute> columns;
  };

  /// What names may mean.
  struct Names {
    std::span<const Attribute> columns;
    const Names* outer = nullptr;
    std::span<const Value> aliases;  ///< The SELECT's own items.
    bool prefers_aliases = false;
    int lambdas = 0;
  };

  Translator(const Casts& casts, const Catalog& catalog, bool numbers_rows)
      : casts_(casts), catalog_(catalog), numbers_rows_(numbers_rows) {}

  Result<Table> TranslateQuery(const Query& query, const Names* outer);

 private:
  /// Fails once the translation has grown past all reason, as it can by doubling.
  Result<void> Spend(std::size_t bytes);

  // In translate_queries.cc.
  Result<Table> TranslateSelect(const Query& query, const Names* outer);
  Result<Values> TranslateItems(const Query& query, const Names* outer, Table& from);
  Result<Table> TranslateSetOperation(const Query& query, const Names* outer);
  Result<Value> TranslateKey(const Expression& key, const Names& names);
  Result<std::string> TranslateOrder(std::span<const Ordering> order, const Names& names);
  Table Project(const Values& values, std::string_view rest, bool distinct = false);

  // In translate_relations.cc.
  Result<Table> TranslateRelation(const Relation& relation, const Names* outer);
  Result<Table> TranslateUnnamed(const Relation& relation, const Names* outer);
  Result<Table> Unite(const std::vector<Shape>& shapes);
  Result<Table> TranslateValues(const Relation& relation);
  Result<Table> TranslateJoin(const Relation& join, const Names* outer);
  Result<Values> Generate(const Lateral& lateral, const Names* outer, Table& table);

  // In translate_expressions.cc.
  Result<Value> TranslateExpression(const Expression& expression, const Names& names);
  Result<Value> TranslateForm(const Expression& expression, const Names& names);
  Result<std::string> TranslateCondition(const Expression& condition, const Names& names);
  Result<Values> TranslateList(std::span<const Expression> expressions, const Names& names);
  Result<Values> ExpandStar(const Expression& star, const Names& names);
  Result<Value> TranslateField(const Expression& field, const Names& names);
  Result<Value> TranslateCall(const Expression& call, const Names& names);
  Result<Value> TranslateStruct(const Expression& call, const Names& names);
  Result<Value> TranslateOverRows(const Expression& call, const Names& names);
  Result<Value> TranslateLambdaCall(const Expression& call, const Names& names);
  Result<Value> TranslateSubquery(const Expression& subquery, const Names& names);
  static Result<Value> Find(const std::string& name, const Names& names);

  const Casts& casts_;
  const Catalog& catalog_;
  const bool numbers_rows_;
  int columns_ = 0;
  int depth_ = 0;
  std::size_t spent_ = 0;
};

}  // namespace levada::transforms::spark
