#pragma once

#include "base/result.h"
#include "connectors/hudi/settings.h"
#include "connectors/hudi/table/table.h"
#include "model/table_schema.h"

namespace levada::hudi {

std::string NameOfTableAt(const std::string& path);

/// The layout that the settings give a new table of records.
Layout AskedLayout(const Settings& settings);

/// The settings, with their columns spelled as in `columns`, and a field within one as a path.
Settings Respelled(Settings settings, const std::vector<std::string>& columns);

/// Fails if an option that is set contradicts `layout`.
Result<void> CheckAgreement(const Layout& layout, const Settings& settings);

/// Fails unless a table of `layout` can take records as the settings say.
Result<void> CheckForRecords(const Layout& layout, const Settings& settings);

/// The layout for rows of `source`. A new table takes it from the settings. An old one keeps `current`, which
/// they must not contradict, and follows its source's key.
Result<Layout> WantedLayout(const Table& table, Layout current, const Settings& settings,
                            const TableSchema& source, bool are_records);

/// Fails unless the columns that `layout` names are among `fields`, and suit their roles.
Result<void> CheckColumns(const Layout& layout, const arrow::FieldVector& fields);

}  // namespace levada::hudi
