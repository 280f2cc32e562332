#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "base/result.h"

/// DuckDB's own parse of a query, as its json_serialize_sql gives it.
namespace levada::transforms {

using Syntax = nlohmann::json;

/// The tree of the one SELECT statement that `sql` is.
Result<Syntax> ParseSelect(std::string_view sql);

Result<std::string> WriteSelect(const Syntax& select);

/// Whether `node` is an object whose `member` is the text `value`.
bool Has(const Syntax& node, const char* member, std::string_view value);

/// Whether `test` holds for `node` or anything in it. Stops at the first for which it does.
bool AnyNode(const Syntax& node, const std::function<bool(const Syntax&)>& test);

/// Makes each `/` of integers or decimals in `select`, which reads the current duckdb::Input, give a decimal.
/// DuckDB's own gives a DOUBLE.
Result<void> MakeDivisionsExact(Syntax& select);

}  // namespace levada::transforms
