#include "engine/reconcile/comparison.h"

#include <algorithm>
#include <optional>
#include <set>

#include "engine/reconcile/feed.h"
#include "engine/reconcile/tally.h"
#include "engine/reconcile/window.h"

namespace levada::reconcile {
namespace {

/// Small enough that a batch and its twin stay in the cache.
constexpr std::size_t kLargestBatch = 256 << 10;
constexpr std::size_t kLeastBatchesInWindow = 16;

/// More would seldom pair more rows.
constexpr std::size_t kLargestWindow = 16 << 20;

/// Has those columns of the kept table by which a row is known to be one of `fed`, and which one.
Result<std::shared_ptr<const Yardstick>> StrayYardstick(const Destination& fed, const Yardstick& yardstick,
                                                        const TableSchema& kept) {
  std::set<std::string> names = fed.MarkColumns();
  for (const std::size_t column : yardstick.identity()) names.insert(fed.schema()->columns[column].name);
  std::vector<Column> columns = kept.columns;
  std::erase_if(columns, [&](const Column& column) { return !names.contains(column.name); });
  return Yardstick::Make(TableSchema::Make(fed.schema()->name, std::move(columns)), {}, true);
}

}  // namespace

/// One reading of both sides.
class Comparer::Pass {
 public:
  /// A `thorough` pass sorts every row whole, which it takes to judge a key that several rows have.
  Pass(const Comparer& comparer, const Destination& fed, const KeptTable& kept, const Wishes& wishes,
       Differences& differences, bool thorough)
      : comparer_(comparer),
        wishes_(wishes),
        thorough_(thorough),
        differences_(differences),
        yardstick_(*differences.yardstick()),
        batch_bytes_(std::clamp<std::size_t>(comparer.share_ / kLeastBatchesInWindow, 1, kLargestBatch)),
        tally_(differences, kept.keeps_deleted, comparer.spill_directory_, comparer.share_),
        fed_([this, &fed](const Feed::Put& put) { return ReadFed(fed, put); }, comparer.halt_),
        kept_([this, &fed, &kept](const Feed::Put& put) { return ReadKept(fed, kept, put); },
              comparer.halt_) {}

  /// False if it takes a thorough pass.
  Result<bool> Run() {
    std::optional<PackedRows> first = LEVADA_TRY(Next(Side::kKept));
    if (!first && wishes_.allows_any_order && !thorough_) {
      LEVADA_TRY(Load());
    } else {
      LEVADA_TRY(Pair(std::move(first)));
    }
    if (!LEVADA_TRY(tally_.Judge(comparer_.stop()))) return false;
    LEVADA_TRY(differences_.Seal());
    return true;
  }

 private:
  Result<void> ReadFed(const Destination& fed, const Feed::Put& put) const {
    if (wishes_.begin_copy) LEVADA_TRY(wishes_.begin_copy());
    const auto take = [&](const TableRows& rows, std::span<const std::uint32_t> images) -> Result<void> {
      PackedRows packed = LEVADA_TRY(yardstick_.Pack(rows, images));
      if (wishes_.copy) LEVADA_TRY(wishes_.copy(packed));
      return put({std::move(packed)});
    };
    return fed.Scan(batch_bytes_, take);
  }

  Result<void> ReadKept(const Destination& fed, const KeptTable& kept, const Feed::Put& put) const {
    if (!kept.schema) return {};
    return kept.scan(batch_bytes_, [&](const TableRows& rows) -> Result<void> {
      std::vector<std::uint32_t> images = fed.OwnImages(rows);
      const std::vector<std::uint32_t> strays = yardstick_.TakeStrays(rows, images);
      auto packed = LEVADA_TRY(yardstick_.Pack(rows, images));
      Portion portion{std::move(packed)};
      if (!strays.empty() && !kept.keeps_deleted)
        portion.strays = LEVADA_TRY(differences_.strays->yardstick()->Pack(rows, strays));
      return put(std::move(portion));
    });
  }

  Result<std::optional<PackedRows>> Next(Side side) {
    std::optional<Portion> portion = LEVADA_TRY((side == Side::kFed ? fed_ : kept_).Next());
    if (!portion) return std::nullopt;
    const PackedRows& strays = portion->strays;
    for (const PackedRows::Row& row : strays.rows)
      LEVADA_TRY(differences_.strays->Add(Fault::kExtra, "", {.kept = strays.whole(row)}));
    (side == Side::kFed ? differences_.fed_rows : differences_.kept_rows) +=
        portion->packed.rows.size() + strays.rows.size();
    return std::move(portion->packed);
  }

  Result<void> Load() {
    while (const std::optional<PackedRows> packed = LEVADA_TRY(Next(Side::kFed))) {
      for (const PackedRows::Row& row : packed->rows) {
        LEVADA_TRY(differences_.Add(Fault::kMissing, "", {.fed = packed->whole(row)}));
        LEVADA_TRY(tally_.AddSettled(packed->whole(row)));
      }
    }
    return {};
  }

  /// Reads the two sides in step, so that neither server is left waiting for long.
  Result<void> Pair(std::optional<PackedRows> packed) {
    Window window(tally_, std::min(comparer_.share_, kLargestWindow));
    std::optional<Side> only;  // Set once the other has ended.
    Side side = Side::kKept;
    while (packed || !only) {
      const Side other = side == Side::kFed ? Side::kKept : Side::kFed;
      if (!packed) {
        only = other;
      } else if (thorough_) {
        for (const PackedRows::Row& row : packed->rows) LEVADA_TRY(tally_.Add(side, packed->whole(row)));
      } else {
        LEVADA_TRY(window.Add(side, *std::move(packed)));
      }
      side = only.value_or(thorough_ ? other : window.lagging());
      packed = LEVADA_TRY(Next(side));
    }
    return window.Flush();
  }

  const Comparer& comparer_;
  const Wishes& wishes_;
  const bool thorough_;
  Differences& differences_;
  const Yardstick& yardstick_;
  const std::size_t batch_bytes_;
  Tally tally_;
  Feed fed_;  // The feeds come last, since their threads use the rest.
  Feed kept_;
};

Comparer::Comparer(std::string spill_directory, std::size_t memory, const std::stop_token& stop)
    : spill_directory_(std::move(spill_directory)),
      share_(memory / 3),
      scratch_(std::make_shared<Scratch>(spill_directory_, share_ / 2)),
      forward_stop_(stop, [this] { halt_.request_stop(); }) {}

Result<Differences> Comparer::Compare(const Destination& fed, const KeptTable& kept, const Wishes& wishes) {
  const auto yardstick = LEVADA_TRY(Yardstick::Make(fed.schema(), kept, wishes.gains_columns));
  for (const bool thorough : {false, true}) {
    Differences differences(fed.place(), yardstick, scratch_);
    differences.parents = fed.parents();
    if (kept.schema) {
      differences.checked_keys = kept.schema->foreign_keys;
      differences.strays = std::make_shared<Differences>(
          fed.place(), LEVADA_TRY(StrayYardstick(fed, *yardstick, *kept.schema)), scratch_);
    }
    Result<bool> judged = Pass(*this, fed, kept, wishes, differences, thorough).Run();
    if (LEVADA_TRY(std::move(judged).While("comparing {}", fed.place()))) return differences;
  }
  AbortOnBug("a thorough pass settles no row");
}

}  // namespace levada::reconcile
