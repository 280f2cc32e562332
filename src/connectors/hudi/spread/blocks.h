#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "connectors/hudi/write/script.h"
#include "engine/spread/spread_writer.h"

/// Edits on their way from task to task. A block is an Arrow IPC stream of one batch: a table's images in
/// their stored types, each with its operation and the columns that it says nothing of.
namespace levada::hudi {

struct Block {
  static Result<Block> Decode(std::string bytes);

  std::string path;  ///< Of the table.
  Edits edits;       ///< With no source.
};

/// Gathers edits until each shard can be sent many at once. Those of one table and shard keep their order.
class BlockSender {
 public:
  /// It holds about `memory` bytes of rows, and twice as many again while it sends them.
  BlockSender(BlockOutlet send, std::size_t memory);

  /// `shards` has one for each of the edits.
  Result<void> Add(const std::string& path, const Edits& edits, std::span<const std::uint32_t> shards);

  /// Sends all that it holds.
  Result<void> Flush();

 private:
  struct Image {
    std::uint32_t row = 0;  ///< Among those of all the batches.
    Op op = Op::kRead;
  };
  struct Held {
    std::vector<BatchPtr> batches;
    std::uint32_t rows = 0;
    std::map<std::uint32_t, std::vector<Image>> images;  ///< By shard.
  };

  Result<void> Send(const std::string& path, const Held& held) const;

  BlockOutlet send_;
  std::size_t most_bytes_;
  std::size_t bytes_ = 0;
  std::map<std::string, Held> held_;
};

}  // namespace levada::hudi
