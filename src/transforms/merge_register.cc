#include "transforms/merge_register.h"

#include <fmt/ranges.h>

#include "base/strings.h"
#include "transforms/columns.h"

namespace levada::transforms {
namespace {

/// The widest type of the same kind.
ValueType Widest(ValueType type) {
  using enum ValueType;
  switch (type) {
    case kInt8:
    case kInt16:
    case kInt32:
    case kInt64:
    case kUInt8:
    case kUInt16:
    case kUInt32:
    case kUInt64:
      return kDecimal;
    case kFloat:
      return kDouble;
    case kEnum:
    case kSet:
      return kText;
    default:
      return type;
  }
}

std::vector<std::string> LowerCaseKeyNames(const TableSchema& schema) {
  std::vector<std::string> names;
  names.reserve(schema.key.size());
  for (const std::size_t column : schema.key) names.push_back(AsciiLower(schema.columns[column].name));
  return names;
}

Result<void> CheckAlike(const TableSchema& a, const TableSchema& b) {
  if (LowerCaseKeyNames(a) != LowerCaseKeyNames(b)) {
    return Fail(ErrorKind::kConfig, "their keys are ({}) and ({})", fmt::join(LowerCaseKeyNames(a), ", "),
                fmt::join(LowerCaseKeyNames(b), ", "))
        .Hint("give the route a `key`");
  }
  if (a.columns == b.columns) return {};
  for (const Column& column : a.columns) {
    const auto other = FindColumn(b.columns, column.name);
    if (!other || Widest(column.type) == Widest(b.columns[*other].type)) continue;
    return Fail(ErrorKind::kConfig, "their columns {} are {} and {}", column.name, column.source_type,
                b.columns[*other].source_type)
        .Hint("cast them to one type with `compute` before the route");
  }
  return {};
}

}  // namespace

Result<void> MergeRegister::Admit(const TableName& source, const SchemaPtr& routed, bool merge) {
  const std::scoped_lock lock(mutex_);
  auto& members = sources_by_target_[routed->name];
  if (const auto known = members.find(source); known != members.end() && known->second.schema == routed)
    return {};
  for (const auto& [other, member] : members) {
    if (other == source) continue;
    if (!merge && !member.merge) {
      return Fail(ErrorKind::kConfig, "{} and {} both go to {}", other, source, routed->name)
          .Hint("add `merge: true` if they should, with `origin_column` and `key` if their keys can collide");
    }
    LEVADA_TRY(
        CheckAlike(*member.schema, *routed).While("merging {} and {} into {}", other, source, routed->name));
  }
  members[source] = {routed, merge};
  return {};
}

void MergeRegister::Forget(const TableName& source) {
  const std::scoped_lock lock(mutex_);
  for (auto& [target, members] : sources_by_target_) members.erase(source);
}

}  // namespace levada::transforms
