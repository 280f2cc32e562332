#include "engine/reconcile/differences.h"

#include <algorithm>

namespace levada::reconcile {
namespace {

RowPair RowsOf(const Record& record) {
  ByteReader reader(record.value);
  return {reader.Bytes(reader.U32()), reader.rest()};
}

}  // namespace

std::string_view format_as(Fault fault) {
  constexpr std::array<std::string_view, kFaults.size()> kNames{"extra", "repeated", "changed", "missing"};
  return kNames[std::to_underlying(fault)];
}

Differences::Differences(std::string place, std::shared_ptr<const Yardstick> yardstick,
                         std::shared_ptr<Scratch> scratch)
    : place_(std::move(place)),
      yardstick_(std::move(yardstick)),
      scratch_(std::move(scratch)),
      spools_{Spool(scratch_), Spool(scratch_), Spool(scratch_), Spool(scratch_)} {}

Result<void> Differences::Add(Fault fault, std::string_view key, const RowPair& rows) {
  value_.Truncate(0);
  value_.AppendValue(static_cast<std::uint32_t>(rows.kept.size()));
  value_.Append(rows.kept);
  value_.Append(rows.fed);
  bytes_ += value_.size();
  return spools_[std::to_underlying(fault)].Add({key, value_.view()});
}

Result<void> Differences::Seal() {
  value_ = {};
  for (Spool& each : spools_) LEVADA_TRY(each.Seal());
  return strays ? strays->Seal() : Result<void>();
}

Result<void> Differences::ForEach(Fault fault,
                                  const std::function<Result<void>(const RowPair&)>& visit) const {
  return spool(fault).ForEach([&](const Record& record) { return visit(RowsOf(record)); });
}

Result<Differences> Differences::Lasting(const Differences& earlier, std::uint64_t& restless) const {
  if (yardstick_->schema()->columns != earlier.yardstick_->schema()->columns) {
    return Fail(ErrorKind::kFailed, "{} changed its shape while it was compared", yardstick_->schema()->name)
        .Hint("try again");
  }
  Differences lasting(place_, yardstick_, scratch_);
  lasting.fed_rows = fed_rows;
  lasting.kept_rows = kept_rows;
  lasting.strays = strays;
  lasting.parents = parents;
  lasting.checked_keys = checked_keys;
  for (const Fault fault : kFaults) {
    Spool::Reader old(earlier.spool(fault));
    bool has_old = LEVADA_TRY(old.Next());
    LEVADA_TRY(spool(fault).ForEach([&](const Record& record) -> Result<void> {
      while (has_old && old.record().key < record.key) has_old = LEVADA_TRY(old.Next());
      if (!has_old || old.record().key != record.key) return {};
      const RowPair then = RowsOf(old.record());
      const RowPair now = RowsOf(record);
      // Of several rows with one key, any may be the one that was noted.
      const bool may_be_another = fault == Fault::kRepeated || fault == Fault::kExtra;
      if (then.kept == now.kept || may_be_another) {
        restless += then.fed == now.fed && then.kept == now.kept ? 0 : 1;
        LEVADA_TRY(lasting.Add(fault, record.key, now));
      }
      has_old = LEVADA_TRY(old.Next());
      return {};
    }));
  }
  LEVADA_TRY(lasting.Seal());
  return lasting;
}

std::uint64_t Differences::count(Fault fault) const {
  return spool(fault).size() + (strays ? strays->count(fault) : 0);
}

std::uint64_t Differences::total() const {
  return std::ranges::fold_left(kFaults, std::uint64_t{0},
                                [this](std::uint64_t sum, Fault fault) { return sum + count(fault); });
}

std::uint64_t Differences::deleted() const {
  const std::uint64_t extra = count(Fault::kExtra);
  return yardstick_->has_key() ? extra : extra - std::min(extra, count(Fault::kMissing));
}

}  // namespace levada::reconcile
