#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "connectors/mysql/capture/history.h"
#include "model/checkpoint.h"

namespace levada::mysql {

/// The rows of XA transactions, which are logged when they are prepared and take effect only if they commit.
class PreparedTransactions {
 public:
  using Blobs = std::map<std::string, std::shared_ptr<const Blob>>;

  /// `history` is null if there is no server.
  PreparedTransactions(Blobs saved, History* history, SpillOptions spill)
      : small_(std::move(saved)), history_(history), spill_(std::move(spill)) {}

  /// What a checkpoint keeps. A large transaction is left out, and found in the binlog again if need be.
  [[nodiscard]] const Blobs& blobs() const { return small_; }

  Result<void> Hold(const std::string& xa_id, Spool records);

  /// The records that `commit` commits, valid until Forget. Null if they are no longer anywhere.
  Result<const Spool*> Find(const Transaction& commit);

  void Forget(const std::string& xa_id);

 private:
  Blobs small_;
  std::map<std::string, Spool> spools_;
  History* history_;
  SpillOptions spill_;
};

}  // namespace levada::mysql
