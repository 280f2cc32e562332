#pragma once

#include <span>
#include <string>

#include "connectors/sql/sink/binding.h"

/// Values that fit their fields, as each database takes them.
namespace levada::sql {

using Rows = std::span<const Row>;

void AppendLiteral(const Server& server, const Field& field, Value value, std::string& sql);

/// For MySQL and SQLite.
Parameter ParameterOf(const Field& field, Value value);

/// A value of PostgreSQL's COPY.
void AppendCopied(const Field& field, Value value, std::string& data);

/// The field's values as an array of PostgreSQL's.
std::string ArrayOf(const Field& field, Rows rows);

/// An expression whose value is the same for two texts only if they are the same.
std::string ExactlyOf(const Server& server, const Field& field);

/// The condition that `fields` have exactly the values of `row`.
std::string Equality(const Server& server, const Fields& fields, const Value* row);

/// The condition that `fields` have exactly the values of one of `rows`. Unless they are indexed, it begins
/// with a quicker test.
std::string Membership(const Server& server, const Fields& fields, Rows rows, bool are_indexed);

/// A quick condition that is true wherever Membership is. Empty if there is none.
std::string Sieve(const Server& server, const Fields& fields, Rows rows);

/// Both conditions, of which either may be empty.
std::string Both(std::string_view a, std::string_view b);

/// The fields' names, with commas between.
std::string NameList(const Fields& fields);

}  // namespace levada::sql
