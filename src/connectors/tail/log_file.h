#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/result.h"
#include "connectors/tail/content.h"
#include "connectors/tail/ledger.h"
#include "connectors/tail/position.h"
#include "formats/lines/piece.h"

namespace levada::tail {

using Clock = std::chrono::steady_clock;

/// One generation of a log: bytes that only grow, in whichever file holds them now. What it has read but not
/// given out it reads again, so its position is all of its state. Each change of that goes to the ledger.
class LogFile {
 public:
  enum class Health : std::uint8_t {
    kIntact,
    kMoved,     ///< Its path names another file, or none.
    kReplaced,  ///< Its file has other content.
  };

  struct Rules {
    /// How long it must stay unchanged to count as finished. Empty if a writer may yet come back.
    std::optional<Clock::duration> finished_after;
    bool awaits_finish = false;  ///< Even if no bytes are held back.
    bool once = false;           ///< Leave what is written after the first turn.
  };

  struct Turn {
    Health health = Health::kIntact;
    std::optional<lines::Piece> piece;
    bool more = false;                       ///< Another turn would get further.
    bool finished = false;                   ///< All of it has now been given out.
    std::optional<Clock::time_point> alarm;  ///< When a turn would get further with no write.
  };

  LogFile(LogNumber number, Position position, Ledger& ledger);

  /// Reads one block, or as much more as one record takes.
  Result<Turn> Read(const std::shared_ptr<const lines::LineFormat>& format, const Rules& rules);

  /// Opens its file if need be, and checks the content.
  Result<Health> Check();

  /// As Check, right after MoveTo: a file that was opened only now is not asked again.
  Result<Health> CheckMoved();

  /// Whether the file has changed since it was last read or checked.
  [[nodiscard]] bool Differs(const FileStatus& status) const {
    return !seen_ || seen_->size != status.size || seen_->modified != status.modified;
  }

  /// Its own file was found, under this name.
  void FoundAt(const std::string& path, const FileId& id);

  /// Goes on in another file, from `mark`.
  void MoveTo(const std::string& path, std::unique_ptr<Content> content, const Mark& mark);

  /// Goes on after the last whole line. It must be open.
  Result<void> SkipToEnd(const lines::LineFormat& format);

  /// No listed file holds it. If it is open it can still be read, unless it was `replaced`.
  void Lose(bool replaced);

  void Close() { content_.reset(); }

  /// Closes a packed file, whose state is too large to keep for many.
  void Rest();

  [[nodiscard]] LogNumber number() const { return number_; }
  [[nodiscard]] const Position& position() const { return position_; }
  [[nodiscard]] const std::string& path() const { return position_.path; }
  [[nodiscard]] bool lost() const { return position_.lost_at.has_value(); }
  [[nodiscard]] Content* content() const { return content_.get(); }  ///< Null while it is closed.
  [[nodiscard]] bool unpacking() const { return content_ && content_->packed(); }
  [[nodiscard]] FileTime modified() const { return seen_ ? seen_->modified : position_.modified; }
  [[nodiscard]] Clock::time_point changed_at() const { return changed_at_; }

  /// Bytes that were seen in a plain file, and not given out.
  [[nodiscard]] std::uint64_t unread() const { return unread_; }

  /// As `unread`, but a packed file counts whole until it is finished.
  [[nodiscard]] std::uint64_t waiting() const;

  /// Whether it has yet to reach what its file held when it was found there.
  [[nodiscard]] bool catching_up() const { return position_.mark.offset < backlog_end_; }

  /// Set if it has changed since it held no line, which it was at this time. A rotation meanwhile would have
  /// left no sign in it.
  [[nodiscard]] std::optional<FileTime> changed_since_blank() const {
    return lost() || modified() != blank_at_ ? blank_at_ : std::nullopt;
  }

  /// Says that all rotations up to its present state are known.
  void Account();

 private:
  struct Block;

  /// As of the file's last status. It must be open.
  Result<Health> CheckContent();

  Result<Block> ReadBlock(std::size_t wanted, std::uint64_t end);
  [[nodiscard]] lines::Ending EndingOf(const Block& block, const lines::LineFormat& format,
                                       const Rules& rules) const;
  void ReachEnd(const Block& block, lines::Ending ending, const lines::LineFormat& format, const Rules& rules,
                Turn& turn);
  void See(const FileStatus& status);
  void Save();

  LogNumber number_;
  Position position_;
  Position saved_;
  Ledger& ledger_;
  std::shared_ptr<const std::string> shared_path_;
  std::unique_ptr<Content> content_;
  std::string first_bytes_;  ///< Enough to hold a byte-order mark.
  std::optional<FileStatus> seen_;
  Clock::time_point changed_at_;
  std::optional<FileTime> blank_at_;
  std::uint64_t unread_ = 0;
  std::uint64_t backlog_end_ = 0;
  std::optional<std::uint64_t> limit_;
};

}  // namespace levada::tail
