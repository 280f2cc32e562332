#pragma once

#include <memory>

#include "connectors/hudi/catalog/catalog_options.h"
#include "connectors/hudi/location.h"
#include "connectors/hudi/settings.h"
#include "connectors/hudi/store/storage.h"
#include "engine/sink.h"

namespace levada::hudi {

/// The options that name servers, and leave the tables as they are.
struct ServerOptions {
  void Declare(OptionSet& options);

  StorageOptions store;
  CatalogOptions catalog;
};

/// Batches are converted on the pool, and then queue for one thread that owns the tables. Unless
/// `may_reject`, a record that no table can hold stops the pipeline.
Result<std::unique_ptr<Sink>> MakeSink(Location location, Settings settings, bool may_reject,
                                       const ServerOptions& servers);

}  // namespace levada::hudi
