#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "engine/reconcile/spool.h"
#include "engine/reconcile/yardstick.h"

namespace levada::reconcile {

/// What is wrong with a row of a kept table.
enum class Fault : std::uint8_t {
  kExtra,     ///< The source does not have it.
  kRepeated,  ///< The table has several of one key.
  kChanged,
  kMissing,
};

inline constexpr std::array kFaults{Fault::kExtra, Fault::kRepeated, Fault::kChanged, Fault::kMissing};

std::string_view format_as(Fault fault);

/// One row as each side has it, packed. Empty for a side that has none.
struct RowPair {
  std::string_view kept;
  std::string_view fed;
};

/// How one kept table differs from what feeds it. Holds next to no memory but that of its scratch.
class Differences {
 public:
  Differences(std::string place, std::shared_ptr<const Yardstick> yardstick,
              std::shared_ptr<Scratch> scratch);

  /// Keys must not fall from one call to the next with the same fault, or else Lasting may not be used.
  Result<void> Add(Fault fault, std::string_view key, const RowPair& rows);

  /// Must follow the last Add.
  Result<void> Seal();

  Result<void> ForEach(Fault fault, const std::function<Result<void>(const RowPair&)>& visit) const;

  /// Those that `earlier` has too, with the kept row untouched since. Adds to `restless` those among them
  /// whose source has changed meanwhile.
  Result<Differences> Lasting(const Differences& earlier, std::uint64_t& restless) const;

  [[nodiscard]] const std::string& place() const { return place_; }
  [[nodiscard]] const std::shared_ptr<const Yardstick>& yardstick() const { return yardstick_; }
  [[nodiscard]] std::uint64_t count(Fault fault) const;
  [[nodiscard]] std::uint64_t total() const;
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }

  /// How many rows the table would lose. With no key, a row that goes for one that comes was only changed.
  [[nodiscard]] std::uint64_t deleted() const;

  std::uint64_t fed_rows = 0;
  std::uint64_t kept_rows = 0;

  /// Extra rows that the source's types cannot even name, by the columns that identify them in the table's
  /// own types. They are in the counts, but not in ForEach. Null if there is no table.
  std::shared_ptr<Differences> strays;

  std::set<std::string> parents;         ///< The places that the source's foreign keys lead to.
  std::vector<ForeignKey> checked_keys;  ///< Those that the table itself checks after each change.

 private:
  [[nodiscard]] const Spool& spool(Fault fault) const { return spools_[std::to_underlying(fault)]; }

  std::string place_;
  std::shared_ptr<const Yardstick> yardstick_;
  std::shared_ptr<Scratch> scratch_;
  std::array<Spool, kFaults.size()> spools_;
  ByteBuffer value_;
  std::uint64_t bytes_ = 0;
};

}  // namespace levada::reconcile
