#pragma once

#include <condition_variable>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <stop_token>
#include <string>
#include <thread>

#include "base/result.h"
#include "connectors/hudi/catalog/entry.h"
#include "connectors/hudi/table/lake.h"

namespace levada::hudi {

/// Keeps a pipeline's tables registered in a Hive metastore. A thread of its own does that, and tries again
/// until it succeeds, so commits do not wait. It stores nothing: the tables say what is to be there. For one
/// thread at a time.
class Catalog {
 public:
  explicit Catalog(CatalogOptions options) : options_(std::move(options)) {}
  Catalog(const Catalog&) = delete;
  Catalog& operator=(const Catalog&) = delete;

  /// Gives what is left a few seconds.
  ~Catalog();

  /// Must precede each commit. Fails if a table that it has not seen yet cannot be registered. An outage is
  /// borne only once the pipeline `has_committed`: until then it is more likely a mistyped address.
  Result<void> Check(const Lake& lake, bool has_committed);

  /// Takes note of the tables as they are committed, and returns at once.
  Result<void> Update(const Lake& lake);

  /// Waits until the metastore has all that, or a fresh attempt has failed.
  Result<void> Flush();

 private:
  using Entries = std::map<std::string, std::shared_ptr<const CatalogEntry>>;  ///< By the table's path.

  Result<void> Claim(const std::string& path, const CatalogEntry& entry);
  void Serve(const std::stop_token& stop);

  const CatalogOptions options_;
  std::set<std::string> checked_;               ///< Paths.
  std::map<std::string, std::string> claimed_;  ///< By its name in the metastore, a table's path.
  std::map<std::string, std::string> noted_;    ///< By its path, the time of a table's newest commit.

  std::mutex mutex_;
  std::condition_variable_any changed_;
  Entries waiting_;
  bool is_urgent_ = false;  ///< An attempt is wanted now, whatever became of the last.
  bool is_busy_ = false;
  Result<void> outcome_;  ///< Of the last attempt.
  std::jthread thread_;
};

}  // namespace levada::hudi
