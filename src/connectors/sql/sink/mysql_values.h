#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/sql/sink/sql_text.h"
#include "databases/mysql/bound_values.h"

/// The forms of values that cost a MySQL server least.
namespace levada::sql {

/// All the fields of each row.
mysql::BoundValues Bind(const Binding& binding, Rows rows);

/// A condition for just these rows, if their keys are integers in a few long runs. The server then reads on,
/// where for a list it would seek each row.
std::optional<std::string> Ranges(const Fields& key, Rows rows);

/// `rows` by their key, if Picked can give each its values of `fields`.
std::optional<std::vector<Row>> OrderedToPick(const Binding& binding, const Fields& fields, Rows rows);

/// An expression for each row's own value. The server goes straight to it, where a CASE would try each row.
std::string Picked(const Server& server, const Field& key, const Field& field, Rows ordered);

bool IsOneInteger(const Fields& key);

}  // namespace levada::sql
