#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/reconcile/spool.h"

namespace levada::reconcile {

/// Reads several sorted spools as one. They must outlive it.
class Merger {
 public:
  static Result<Merger> Open(std::span<const Spool> runs);

  [[nodiscard]] bool has_ended() const { return heap_.empty(); }

  /// The one with the least key. Valid until Advance.
  [[nodiscard]] const Record& record() const { return heap_.front()->record(); }

  Result<void> Advance();

 private:
  std::vector<std::unique_ptr<Spool::Reader>> heap_;
};

/// Sorts any number of records by the bytes of their keys, in bounded memory. Those that come in order cost
/// only a copy.
class Sorter {
 public:
  Sorter(const std::string& spill_directory, std::size_t memory);

  Result<void> Add(const Record& record);

  /// Ends the adding. The sorter must outlive the result.
  Result<Merger> Finish();

 private:
  struct Entry {
    std::uint64_t prefix = 0;  ///< Of its key, which spares most comparisons a look at `unsorted_`.
    std::size_t offset = 0;
  };

  Result<void> SortIntoRun();

  std::size_t buffer_bytes_;
  std::shared_ptr<Scratch> scratch_;
  Spool rising_;
  std::string last_rising_key_;
  ByteBuffer unsorted_;
  std::vector<Entry> entries_;
  std::vector<Spool> runs_;
};

}  // namespace levada::reconcile
