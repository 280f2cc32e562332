#include "transforms/syntax_tree.h"

#include <algorithm>

#include "transforms/duckdb_statement.h"

namespace levada::transforms {
namespace {

using duckdb::TypeId;

/// Digits that a quotient has beyond its dividend's, as in MySQL.
constexpr int kMoreDigits = 4;
constexpr int kMostQuotientScale = 30;

bool IsExact(TypeId type) {
  return (type >= TypeId::kTinyInt && type <= TypeId::kUBigInt) || type == TypeId::kHugeInt ||
         type == TypeId::kDecimal;
}

void PutInPlaceOf(Syntax& node, std::string_view name, const Syntax& value) {
  if (Has(node, "class", "COLUMN_REF") && node["column_names"][0] == name) {
    node = value;
  } else if (node.is_structured()) {
    for (Syntax& child : node) PutInPlaceOf(child, name, value);
  }
}

/// Divides the operands' digits as integers, to one more place than is kept, and rounds that off.
Result<Syntax> ExactQuotient(const Syntax& operands, int dividend_scale, int divisor_scale) {
  const int scale = std::max(dividend_scale, std::min(dividend_scale + kMoreDigits, kMostQuotientScale));
  const auto digits = [](std::string_view name) {
    return fmt::format("replace({}::VARCHAR, '.', '')::HUGEINT", name);
  };
  Syntax quotient = LEVADA_TRY(ParseSelect(
      fmt::format("SELECT round(({} * 1{} // nullif({}, 0))::DECIMAL(38, 0) * 0.{}1, {})",
                  digits("__dividend__"), std::string(scale + 1 - dividend_scale + divisor_scale, '0'),
                  digits("__divisor__"), std::string(scale, '0'), scale)))["select_list"][0];
  PutInPlaceOf(quotient, "__dividend__", operands[0]);
  PutInPlaceOf(quotient, "__divisor__", operands[1]);
  return quotient;
}

/// Rewrites the divisions in `node`, innermost first. `context` is a query to whose columns they could be
/// added.
Result<void> RewriteDivisions(Syntax& node, const Syntax& context) {
  // Inside these, names have meanings that `context` does not give them.
  if (!node.is_structured() || Has(node, "class", "SUBQUERY") || Has(node, "class", "LAMBDA")) return {};
  for (Syntax& child : node) LEVADA_TRY(RewriteDivisions(child, context));
  if (!Has(node, "function_name", "/") || node["children"].size() != 2) return {};

  Syntax probe = context;
  for (const Syntax& operand : node["children"]) probe["select_list"].push_back(operand);
  const auto columns = LEVADA_TRY(duckdb::Prepared::Make(LEVADA_TRY(WriteSelect(probe))))->Columns();
  const duckdb::ResultColumn& dividend = columns[columns.size() - 2];
  const duckdb::ResultColumn& divisor = columns.back();
  if (!IsExact(dividend.type) || !IsExact(divisor.type)) return {};
  Syntax quotient = LEVADA_TRY(ExactQuotient(node["children"], dividend.scale, divisor.scale));
  quotient["alias"] = node["alias"];
  node = std::move(quotient);
  return {};
}

}  // namespace

Result<Syntax> ParseSelect(std::string_view sql) {
  Syntax parsed = Syntax::parse(
      LEVADA_TRY(duckdb::QueryTexts(fmt::format("SELECT json_serialize_sql({})", duckdb::QuoteText(sql))))
          .at(0));
  if (Has(parsed, "error_type", "parser")) {
    return Fail(ErrorKind::kConfig, "{}", parsed["error_message"].get<std::string>())
        .Hint("write 'text' in single quotes, and an unusual \"column name\" in double quotes");
  }
  if (parsed["error"] == true || parsed["statements"].size() != 1) {
    return Fail(ErrorKind::kConfig, "it must be one SELECT statement");
  }
  return std::move(parsed["statements"][0]["node"]);
}

Result<std::string> WriteSelect(const Syntax& select) {
  const std::string statements =
      fmt::format(R"({{"error":false,"statements":[{{"node":{}}}]}})", select.dump());
  return LEVADA_TRY(duckdb::QueryTexts(
                        fmt::format("SELECT json_deserialize_sql({})", duckdb::QuoteText(statements))))
      .at(0);
}

bool Has(const Syntax& node, const char* member, std::string_view value) {
  const auto found = node.find(member);
  return found != node.end() && found->is_string() && found->get_ref<const std::string&>() == value;
}

bool AnyNode(const Syntax& node, const std::function<bool(const Syntax&)>& test) {
  if (!node.is_structured()) return false;
  return test(node) || std::ranges::any_of(node, [&](const Syntax& child) { return AnyNode(child, test); });
}

Result<void> MakeDivisionsExact(Syntax& select) {
  // A column may use those before it, so the context grows by each one that is done.
  Syntax context = select;
  context["select_list"].clear();
  context["where_clause"] = nullptr;
  for (Syntax& column : select["select_list"]) {
    LEVADA_TRY(RewriteDivisions(column, context));
    context["select_list"].push_back(column);
  }
  return RewriteDivisions(select["where_clause"], context);
}

}  // namespace levada::transforms
