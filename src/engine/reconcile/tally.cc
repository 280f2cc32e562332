#include "engine/reconcile/tally.h"

namespace levada::reconcile {

/// All rows of one key.
struct Tally::Group {
  /// A record's value is its side and its row, or nothing if that is settled.
  void Add(std::string_view value) {
    if (value.empty()) {
      ++settled;
    } else if (static_cast<Side>(value.front()) == Side::kFed) {
      if (fed++ == 0) fed_row = value.substr(1);
    } else if (kept++ == 0) {
      kept_row = value.substr(1);
    }
  }

  std::string key;
  std::uint64_t settled = 0, fed = 0, kept = 0;
  std::string fed_row, kept_row;  ///< The first of each side, if it has any.
};

Tally::Tally(Differences& differences, bool keeps_deleted, const std::string& spill_directory,
             std::size_t memory)
    : differences_(differences),
      yardstick_(*differences.yardstick()),
      keeps_deleted_(keeps_deleted),
      sorter_(spill_directory, memory) {}

Result<void> Tally::Add(Side side, std::string_view row) {
  yardstick_.KeyOf(row, key_);
  value_.assign(1, static_cast<char>(side)).append(row);
  return sorter_.Add({key_, value_});
}

Result<void> Tally::AddSettled(std::string_view row) {
  if (!yardstick_.has_key()) return {};
  yardstick_.KeyOf(row, key_);
  return sorter_.Add({key_});
}

Result<bool> Tally::Judge(const std::stop_token& stop) {
  Merger merger = LEVADA_TRY(sorter_.Finish());
  Group group;
  while (!merger.has_ended()) {
    if (stop.stop_requested()) return Stopped();
    group.key = merger.record().key;
    group.settled = group.fed = group.kept = 0;
    do {
      group.Add(merger.record().value);
      LEVADA_TRY(merger.Advance());
    } while (!merger.has_ended() && merger.record().key == group.key);

    if (group.settled == 0) {
      LEVADA_TRY(yardstick_.has_key() ? JudgeKey(group) : JudgeCopies(group));
    } else if (group.settled + group.fed + group.kept > 1) {
      return false;
    }
  }
  return true;
}

Result<void> Tally::JudgeKey(const Group& group) {
  if (group.fed > 1) {
    return Fail(ErrorKind::kBadData, "{} rows of the source have the key {}", group.fed,
                yardstick_.DescribeKey(group.fed_row))
        .Hint("give a `key` that tells them apart");
  }
  if (group.fed == 0) return AddExtra(group, group.kept);
  if (group.kept == 0) return differences_.Add(Fault::kMissing, group.key, {.fed = group.fed_row});
  if (group.kept == 1 && yardstick_.DifferingColumns(group.kept_row, group.fed_row).empty()) return {};
  return differences_.Add(group.kept == 1 ? Fault::kChanged : Fault::kRepeated, group.key,
                          {group.kept_row, group.fed_row});
}

Result<void> Tally::JudgeCopies(const Group& group) {
  if (group.kept > group.fed) return AddExtra(group, group.kept - group.fed);
  for (std::uint64_t copy = group.kept; copy < group.fed; ++copy) {
    LEVADA_TRY(differences_.Add(Fault::kMissing, group.key, {.fed = group.fed_row}));
  }
  return {};
}

Result<void> Tally::AddExtra(const Group& group, std::uint64_t copies) {
  for (std::uint64_t copy = 0; copy < copies && !keeps_deleted_; ++copy) {
    LEVADA_TRY(differences_.Add(Fault::kExtra, group.key, {.kept = group.kept_row}));
  }
  return {};
}

}  // namespace levada::reconcile
