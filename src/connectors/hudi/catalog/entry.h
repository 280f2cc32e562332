#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/result.h"
#include "connectors/hudi/catalog/catalog_options.h"
#include "connectors/hudi/table/table.h"
#include "formats/hive/metastore.h"

namespace levada::hudi {

/// What a metastore should say of one table.
struct CatalogEntry {
  /// Of a table that has its fields. Fails if the options do not fit its partitions.
  static Result<CatalogEntry> Of(const Table& table, const CatalogOptions& options);

  std::vector<hive::Table> views;                           ///< One for each name that it has there.
  std::map<hive::PartitionValues, std::string> partitions;  ///< With their locations.
  hive::Parameters commit;  ///< Those that name the newest commit. Empty before the first.
};

}  // namespace levada::hudi
