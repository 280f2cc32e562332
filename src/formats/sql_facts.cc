#include "formats/sql_facts.h"

#include <utility>

#include "base/strings.h"

namespace levada {
namespace {

/// Whether the statement's first word after any comments is `verb`.
bool StartsWith(std::string_view statement, std::string_view verb) {
  while (true) {
    statement = TrimSpace(statement);
    const bool is_block = statement.starts_with("/*");
    if (!is_block && !statement.starts_with("--") && !statement.starts_with('#')) break;
    const std::string_view closer = is_block ? "*/" : "\n";
    const std::size_t end = statement.find(closer);
    if (end == std::string_view::npos) return false;
    statement.remove_prefix(end + closer.size());
  }
  return EqualsIgnoringCase(statement.substr(0, verb.size()), verb);
}

}  // namespace

JdbcType JdbcTypeOf(const Column& column) {
  const std::string_view name = TypeName(column);
  using enum ValueType;
  switch (column.type) {
    case kInt8:
    case kUInt8:
      return JdbcType::kTinyInt;
    case kInt16:
    case kUInt16:
      return JdbcType::kSmallInt;
    case kInt32:
    case kUInt32:
    case kYear:
      return JdbcType::kInteger;
    case kInt64:
    case kUInt64:
      return JdbcType::kBigInt;
    case kFloat:
      return JdbcType::kFloat;
    case kDouble:
      return JdbcType::kDouble;
    case kDecimal:
      return JdbcType::kDecimal;
    case kBit:
      return JdbcType::kBit;
    case kDate:
      return JdbcType::kDate;
    case kTime:
      return JdbcType::kTime;
    case kDateTime:
      return JdbcType::kTimestamp;
    case kTimestamp:
      return JdbcType::kTimestampWithZone;
    case kEnum:
    case kSet:
      return JdbcType::kChar;
    case kText:
      return name == "char" ? JdbcType::kChar : JdbcType::kVarChar;
    case kBytes:
      if (name == "binary") return JdbcType::kBinary;
      return name == "varbinary" ? JdbcType::kVarBinary : JdbcType::kBlob;
    case kJson:
    case kGeometry:
    case kVector:
      return JdbcType::kOther;
  }
  std::unreachable();
}

std::string_view TypeName(const Column& column) {
  return std::string_view(column.source_type).substr(0, column.source_type.find_first_of("( "));
}

std::optional<int> DeclaredLength(const Column& column) {
  if (column.type != ValueType::kText && column.type != ValueType::kBytes) return std::nullopt;
  const std::string_view rest = std::string_view(column.source_type).substr(TypeName(column).size());
  if (!rest.starts_with('(')) return std::nullopt;
  return ParseNumber<int>(rest.substr(1, rest.find(')') - 1));
}

DdlKind KindOf(const SchemaChange& change) {
  if (change.dropped) return DdlKind::kDrop;
  if (change.before && change.before->name != change.table) return DdlKind::kRename;
  if (StartsWith(change.statement, "rename")) return DdlKind::kRename;
  if (StartsWith(change.statement, "drop")) return DdlKind::kDropIndex;
  if (!StartsWith(change.statement, "create")) return DdlKind::kAlter;
  return change.before ? DdlKind::kCreateIndex : DdlKind::kCreate;
}

}  // namespace levada
