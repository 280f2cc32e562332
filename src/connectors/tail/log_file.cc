#include "connectors/tail/log_file.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "base/log.h"

namespace levada::tail {
namespace {

using lines::Ending;
using lines::kLongestByteOrderMark;

/// Large enough to make the costs of a parcel small, and small enough to stay in a core's cache.
constexpr std::size_t kBlockBytes = 256 << 10;

constexpr std::uint64_t kNoEnd = std::numeric_limits<std::uint64_t>::max();

}  // namespace

struct LogFile::Block {
  ByteBuffer bytes;        ///< They start before the offset, by the mark's overlap.
  bool is_last = false;    ///< There is no more to read now.
  bool ends_file = false;  ///< Nor does the file hold more.
};

LogFile::LogFile(LogNumber number, Position position, Ledger& ledger)
    : number_(number),
      position_(std::move(position)),
      saved_(position_),
      ledger_(ledger),
      shared_path_(std::make_shared<const std::string>(position_.path)) {
  Account();
}

void LogFile::Account() {
  const bool is_blank = position_.mark.first_line == 0 && position_.mark.offset == 0;
  blank_at_ = is_blank ? std::optional(modified()) : std::nullopt;
}

std::uint64_t LogFile::waiting() const {
  if (!seen_ || position_.damaged || position_.finished_size == seen_->size) return 0;
  return backlog_end_ == kNoEnd ? seen_->size : unread_;
}

Result<LogFile::Health> LogFile::Check() {
  if (unpacking()) return Health::kIntact;
  if (content_) {
    LEVADA_TRY(content_->Refresh());
  } else {
    content_ = LEVADA_TRY(Content::Open(path(), position_.id));
    if (!content_) return Health::kMoved;
  }
  return CheckContent();
}

Result<LogFile::Health> LogFile::CheckMoved() { return content_ ? CheckContent() : Check(); }

Result<LogFile::Health> LogFile::CheckContent() {
  // To reach the offset in a packed file is slow, and the first read will check it.
  Mark& mark = position_.mark;
  const Mark checked = content_->packed() ? Mark{.first_line = mark.first_line} : mark;
  const std::string head = LEVADA_TRY(content_->Read(0, Mark::kSpan));
  if (LEVADA_TRY(checked.Compare(*content_)) != Mark::Likeness::kSame) return Health::kReplaced;

  first_bytes_ = head.substr(0, kLongestByteOrderMark);
  if (mark.first_line == 0 && mark.offset == 0) mark.first_line = Mark::FirstLineOf(head);
  See(content_->status());
  Save();
  return Health::kIntact;
}

Result<LogFile::Turn> LogFile::Read(const std::shared_ptr<const lines::LineFormat>& format,
                                    const Rules& rules) {
  Turn turn;
  if (position_.damaged) {
    backlog_end_ = 0;
    return turn;
  }
  if (content_) {
    LEVADA_TRY(content_->Refresh());
  } else {
    turn.health = LEVADA_TRY(Check());
    if (turn.health != Health::kIntact) return turn;
  }
  const FileStatus status = content_->status();
  if (content_->packed() && position_.finished_size == status.size) {
    Close();
    backlog_end_ = 0;
    return Turn{.finished = true};
  }
  if (rules.once && !limit_) limit_ = status.size;
  const std::uint64_t end = content_->packed() ? kNoEnd : std::min(status.size, limit_.value_or(kNoEnd));

  Mark& mark = position_.mark;
  const std::size_t overlap = mark.overlap();
  Block block;
  lines::Cut cut;
  Ending ending = Ending::kOpen;
  for (std::size_t wanted = kBlockBytes; cut.length == 0 && !block.is_last; wanted *= 2) {
    block = LEVADA_TRY(ReadBlock(wanted, end));
    if (!mark.Fits(block.bytes.view())) return Turn{.health = Health::kReplaced};
    See(status);
    if (mark.offset == 0) first_bytes_ = block.bytes.view().substr(0, kLongestByteOrderMark);
    ending = EndingOf(block, *format, rules);
    cut = format->Next(block.bytes.view().substr(overlap), format->EncodingOf(first_bytes_), position_.within,
                       ending);
  }

  lines::Piece piece{format, &format->EncodingOf(first_bytes_), shared_path_, mark.offset};
  const bool holds_bytes = block.bytes.size() > overlap + cut.length;
  mark.Advance(block.bytes.view(), cut.length);
  See(status);  // It counts what is unread from the mark.
  position_.finished_size.reset();
  if (cut.length > 0) {
    position_.within = cut.next;
    position_.modified = status.modified;
  }
  turn.more = !block.is_last || (cut.length > 0 && (holds_bytes || content_->packed()));
  if (!turn.more) ReachEnd(block, ending, *format, rules, turn);

  if (position_.damaged) {
    log::Warn("{} is not read past offset {}: {}", path(), mark.offset, content_->damage());
    piece.RefuseInPart(content_->damage());
    turn.piece = std::move(piece);
  } else if (cut.length > 0 && cut.kind != lines::Cut::Kind::kSkipped) {
    piece.Hold(std::move(block.bytes), overlap, cut);
    turn.piece = std::move(piece);
  }
  if (turn.finished || position_.damaged) Rest();
  Save();
  return turn;
}

Result<LogFile::Block> LogFile::ReadBlock(std::size_t wanted, std::uint64_t end) {
  const Mark& mark = position_.mark;
  const std::size_t fresh = std::min<std::uint64_t>(wanted, end - std::min(end, mark.offset));
  const std::size_t size = mark.overlap() + fresh;
  Block block;
  char* into = block.bytes.Reserve(size);
  block.bytes.EndAt(into + LEVADA_TRY(content_->ReadAt(mark.offset - mark.overlap(), {into, size})));
  const bool is_short = block.bytes.size() < size;
  block.is_last = is_short || mark.offset + fresh >= end;
  block.ends_file =
      content_->packed() ? is_short : !is_short && mark.offset + fresh == content_->status().size;
  return block;
}

Ending LogFile::EndingOf(const Block& block, const lines::LineFormat& format, const Rules& rules) const {
  if (!block.ends_file) return Ending::kOpen;
  if (content_->packed()) {
    if (!content_->damage().empty()) return Ending::kPaused;
    return content_->cut_short() ? Ending::kOpen : Ending::kFinished;
  }
  const Clock::duration quiet = Clock::now() - changed_at_;
  if (rules.finished_after && quiet >= *rules.finished_after) return Ending::kFinished;
  return quiet >= format.options().multiline_timeout ? Ending::kPaused : Ending::kOpen;
}

void LogFile::ReachEnd(const Block& block, Ending ending, const lines::LineFormat& format, const Rules& rules,
                       Turn& turn) {
  backlog_end_ = 0;
  if (ending == Ending::kFinished) {
    turn.finished = true;
    position_.finished_size = content_->status().size;
  } else if (content_->packed()) {
    position_.damaged = !content_->damage().empty();
    if (rules.once && !position_.damaged)
      log::Warn("{} is cut short; its rest waits for the next run", path());
  } else if (block.ends_file) {
    if (rules.finished_after && (unread_ > 0 || rules.awaits_finish))
      turn.alarm = changed_at_ + *rules.finished_after;
    if (ending == Ending::kOpen && format.joins_lines() && unread_ > 0) {
      turn.alarm = std::min(turn.alarm.value_or(Clock::time_point::max()),
                            changed_at_ + format.options().multiline_timeout);
    }
  }
}

void LogFile::FoundAt(const std::string& path, const FileId& id) {
  if (path != position_.path || lost()) seen_.reset();
  position_.path = path;
  position_.id = id;
  position_.lost_at.reset();
  Save();
}

void LogFile::MoveTo(const std::string& path, std::unique_ptr<Content> content, const Mark& mark) {
  content_ = std::move(content);
  seen_.reset();
  limit_.reset();
  position_.mark = mark;
  position_.finished_size.reset();
  position_.damaged = false;
  FoundAt(path, content_->status().id);
  Account();
  Rest();
}

Result<void> LogFile::SkipToEnd(const lines::LineFormat& format) {
  const std::uint64_t size = content_->status().size;
  if (content_->packed()) {
    position_.finished_size = size;
  } else {
    const lines::Encoding& encoding = format.EncodingOf(first_bytes_);
    std::uint64_t offset = 0;
    for (std::uint64_t end = encoding.WholeUnits(size); end > 0 && offset == 0;) {
      const std::uint64_t from =
          end - std::min<std::uint64_t>(end, end + 1 >= size ? Mark::kSpan : kBlockBytes);
      const std::size_t lines_end = encoding.EndOfLastLine(LEVADA_TRY(content_->Read(from, end - from)));
      if (lines_end > 0) offset = from + lines_end;
      end = from;
    }
    position_.mark = LEVADA_TRY(Mark::At(*content_, offset));
  }
  Save();
  return {};
}

void LogFile::Lose(bool replaced) {
  if (replaced) {
    position_.id = {};
    Close();
  }
  if (!lost()) position_.lost_at = std::chrono::system_clock::now();
  Save();
}

void LogFile::Rest() {
  if (unpacking()) Close();
}

void LogFile::See(const FileStatus& status) {
  if (!seen_) backlog_end_ = content_->packed() ? kNoEnd : status.size;
  if (Differs(status)) {
    // A file's time is trusted only at first sight, since it may come from another machine's clock.
    const FileTime::duration age = std::chrono::system_clock::now() - status.modified;
    changed_at_ = Clock::now() - (seen_ ? FileTime::duration() : std::max(age, FileTime::duration()));
  }
  seen_ = status;
  unread_ = content_->packed() ? 0 : status.size - std::min(status.size, position_.mark.offset);
}

void LogFile::Save() {
  saved_.id.device = position_.id.device;
  if (position_ == saved_) return;
  if (*shared_path_ != path()) shared_path_ = std::make_shared<const std::string>(path());
  saved_ = position_;
  ledger_.Set(number_, position_);
}

}  // namespace levada::tail
