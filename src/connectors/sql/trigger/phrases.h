#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "databases/session.h"
#include "model/key_names.h"

/// Small pieces of SQL, and small uses of a session.
namespace levada::sql::trigger {

using Names = std::vector<std::string>;

Names ColumnNames(const TableSchema& table);

/// `pattern` for each name, which takes the place of {0} in quotes.
std::string ForEach(Engine engine, std::span<const std::string> names,
                    fmt::format_string<std::string> pattern, std::string_view separator = ", ");

/// `left_alias.left[0] = right_alias.right[0] AND …`
std::string Matching(Engine engine, std::string_view left_alias, std::span<const std::string> left,
                     std::string_view right_alias, std::span<const std::string> right);

/// About the bytes of a row of `table` that is called `alias`.
std::string SizeOf(Engine engine, const TableSchema& table, std::string_view alias);

/// A literal of a name, which holds no NUL.
std::string NameLiteral(Engine engine, std::string_view name);

/// The first hexadecimal digits of the hash of `text`.
std::string Digest(std::string text, std::size_t digits = 8);

/// A value of a result; 0 if it is NULL or no whole number.
std::int64_t NumberIn(const TextRow& row, std::size_t column);

Result<void> ExecuteAll(Session& session, std::span<const std::string> statements);

/// Readies a session to change a log without locking the gaps that the application inserts into.
Result<void> AvoidGapLocks(Session& session);

/// Starts a transaction in which every read sees the same commits.
Result<void> BeginSnapshot(Session& session);

/// Starts a transaction that will write. If anything in it fails, the session is good for nothing.
Result<void> BeginWriting(Session& session);

/// A result that its caller has made sure is small, not yet decoded.
Result<Fetched> FetchAll(Session& session, Relation relation, std::string from, std::string_view clauses);

}  // namespace levada::sql::trigger
