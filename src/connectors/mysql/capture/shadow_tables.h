#pragma once

#include <vector>

#include "model/table_schema.h"

namespace levada::mysql {

/// The tables for which gh-ost or pt-online-schema-change would give a working copy this name.
std::vector<TableName> OriginalsOfShadow(const TableName& name);
bool IsShadowOf(const TableName& shadow, const TableName& original);

}  // namespace levada::mysql
