#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/byte_buffer.h"
#include "base/file.h"
#include "base/result.h"

namespace levada::reconcile {

/// Room for blocks of bytes: in memory up to an allowance, and after that in a file that has no name. For one
/// thread at a time.
class Scratch {
 public:
  struct Block {
    std::uint64_t offset = 0;
    std::size_t size = 0;
    bool is_on_disk = false;
  };

  Scratch(std::string directory, std::size_t allowance)
      : directory_(std::move(directory)), allowance_(allowance) {}

  /// The size that a block should have.
  [[nodiscard]] std::size_t block_bytes() const;

  Result<Block> Put(std::string_view bytes);

  /// Replaces what `into` holds.
  Result<void> Get(const Block& block, ByteBuffer& into) const;

 private:
  std::string directory_;
  std::size_t allowance_;
  ByteBuffer memory_;
  std::optional<File> file_;
  std::uint64_t file_size_ = 0;
};

struct Record {
  /// The one at the start of `bytes`, which AppendTo wrote.
  static Record At(const char* bytes);

  void AppendTo(ByteBuffer& out) const;

  std::string_view key;
  std::string_view value;
};

/// Records that are written once, and read in the same order.
class Spool {
 public:
  class Reader {
   public:
    /// `spool` must be sealed, and outlive the reader.
    explicit Reader(const Spool& spool) : spool_(&spool) {}

    /// Moves to the next record, if there is one.
    Result<bool> Next();

    /// Valid until the next call of Next.
    [[nodiscard]] const Record& record() const { return record_; }

   private:
    const Spool* spool_;
    std::size_t next_block_ = 0;
    ByteBuffer block_;
    std::size_t at_ = 0;
    Record record_;
  };

  explicit Spool(std::shared_ptr<Scratch> scratch) : scratch_(std::move(scratch)) {}

  Result<void> Add(const Record& record);

  /// Must follow the last Add. The spool then holds next to no memory of its own.
  Result<void> Seal();

  [[nodiscard]] std::uint64_t size() const { return size_; }

  /// Calls `visit(record)`, which returns a Result, for each.
  template <typename Visit>
  Result<void> ForEach(const Visit& visit) const {
    Reader reader(*this);
    while (LEVADA_TRY(reader.Next())) LEVADA_TRY(visit(reader.record()));
    return {};
  }

 private:
  Result<void> Flush();

  std::shared_ptr<Scratch> scratch_;
  std::vector<Scratch::Block> blocks_;
  ByteBuffer open_;
  std::uint64_t size_ = 0;
};

}  // namespace levada::reconcile
