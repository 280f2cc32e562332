#pragma once

#include "connectors/sql/sink/cascades.h"

namespace levada::sql {

/// The fields of these columns of the source. Empty if the table lacks any.
Fields FieldsOf(const Binding& binding, const std::vector<std::string>& columns);

Reference ReferenceOf(const Fields& fields, const Value* row);

/// The references in `child` that spell one of the cascade's parents another way, as the source's collation
/// may allow. `parent` is null if the target lacks that table. Fails if only that collation could tell.
Result<std::vector<Reference>> OtherSpellings(Tenure& tenure, const Cascade& cascade, TableWriter& child,
                                              TableWriter* parent);

}  // namespace levada::sql
