#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/hudi/table/table.h"
#include "model/checkpoint.h"

namespace levada::hudi {

/// Which of a table's commits have been read. It names them one by one, since writers that work side by side
/// complete their commits in any order. docs/hudi-source.md describes how it is stored.
class Position {
 public:
  /// The commits that had completed when the one whose Event::order is `order` did.
  static Position Through(const Timeline& timeline, std::string_view order);

  /// What follows an instant as HoodieStreamer writes it: a requested or a completion time, perhaps after a
  /// prefix that says which.
  static Result<Position> After(const Timeline& timeline, std::string_view text);

  /// What a value of the option `start` stands for, when the newest commit's Event::order is `last`.
  static Result<Position> AtStart(const Timeline& timeline, std::string_view start, std::string_view last);

  /// Nothing if the checkpoint is not one of this source's.
  static Result<std::optional<Position>> From(const Checkpoint& checkpoint);

  [[nodiscard]] Checkpoint Save() const;

  /// The newest commit that was read, with no write before it unread. Empty if there is none.
  [[nodiscard]] const std::string& settled() const { return settled_; }

  [[nodiscard]] bool Has(std::string_view time) const { return time < floor_ || read_.contains(time); }

  /// The completed commits that it lacks, in the order in which to read them.
  [[nodiscard]] std::vector<Event> Unread(const Timeline& timeline) const;

  void Add(const Event& commit, const Timeline& timeline);

  /// Fails if the table has undone a commit that was read, or may have archived one that was not.
  Result<void> Check(const Table& table) const;

  /// Whether the table still has the newest commit that was read.
  [[nodiscard]] bool IsOn(const Timeline& timeline) const;

  /// Set until all the rows of these commits have been given: the last file group that is done, if any.
  std::optional<std::string> copied;

 private:
  void Settle(const Timeline& timeline);

  std::string floor_;                        ///< Every commit before it has been read.
  std::set<std::string, std::less<>> read_;  ///< Those from there on.
  std::string settled_;                      ///< The newest that was read, with no write before it unread.
  std::string completion_;                   ///< The latest completion time, if the table has those.
};

/// The Event::order of the commit that completed `back` commits before the last. Empty if there is none.
std::string OrderFromEnd(const Timeline& timeline, std::size_t back);

/// The error for commits that can no longer be read, because of `cause`.
Error Lost(const Table& table, std::string_view cause);

}  // namespace levada::hudi
