#pragma once

#include <map>
#include <set>
#include <string>

#include "base/result.h"
#include "connectors/hudi/catalog/entry.h"
#include "formats/hive/metastore.h"

namespace levada::hudi {

/// Fails, with kConfig, if the entry's names are taken by other tables or cannot be made. Changes nothing.
Result<void> CheckEntry(hive::Metastore& metastore, const CatalogEntry& entry, bool creates_database);

/// Makes a metastore agree with entries, from whatever state an earlier attempt left. For one thread at a
/// time.
class Registrar {
 public:
  explicit Registrar(bool creates_database) : creates_database_(creates_database) {}

  Result<void> Register(hive::Metastore& metastore, const CatalogEntry& entry);

 private:
  /// The partitions that a view had when it was given these parameters.
  struct Known {
    hive::Parameters commit;
    std::set<hive::PartitionValues> partitions;
  };

  Result<void> RegisterView(hive::Metastore& metastore, const CatalogEntry& entry, const hive::Table& view);

  bool creates_database_;
  std::map<std::string, Known> known_;  ///< By the view's full name.
};

}  // namespace levada::hudi
