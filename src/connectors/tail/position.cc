#include "connectors/tail/position.h"

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/percent_text.h"
#include "base/strings.h"

namespace levada::tail {
namespace {

constexpr std::size_t kNumbers = 11;

static_assert(Mark::kSpan <= Content::kHeadBytes, "each look at a mark would read the file's start again");

std::uint64_t Hash(std::string_view bytes) {
  return bytes.empty() ? 0 : XXH3_64bits(bytes.data(), bytes.size());
}

std::uint64_t Count(FileTime time) { return time.time_since_epoch().count(); }
FileTime TimeOf(std::uint64_t count) { return FileTime(FileTime::duration(count)); }

/// A path may hold blanks, and bytes that are not UTF-8.
std::string Escape(std::string_view path) {
  std::string text;
  for (const char& c : path) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte > ' ' && byte < 0x7F && c != '%') {
      text += c;
    } else {
      text += '%' + ToHex({&c, 1});
    }
  }
  return text;
}

}  // namespace

std::uint64_t Mark::FirstLineOf(std::string_view head) {
  head = head.substr(0, kSpan);
  const std::size_t end = head.find('\n');
  if (end != std::string_view::npos) return Hash(head.substr(0, end + 1));
  return head.size() == kSpan ? Hash(head) : 0;
}

Result<Mark> Mark::At(Content& content, std::uint64_t offset) {
  const std::string start = LEVADA_TRY(content.Read(0, kSpan));
  Mark mark{.offset = offset, .first_line = FirstLineOf(start)};
  mark.head = Hash(std::string_view(start).substr(0, mark.overlap()));
  mark.recent = Hash(LEVADA_TRY(content.Read(offset - mark.overlap(), mark.overlap())));
  return mark;
}

Result<Mark::Likeness> Mark::Compare(Content& content) const {
  const std::string start = LEVADA_TRY(content.Read(0, kSpan));
  if (first_line != 0 && FirstLineOf(start) != first_line) return Likeness::kOther;
  if (start.size() < overlap()) return Likeness::kShorter;
  if (Hash(std::string_view(start).substr(0, overlap())) != head) return Likeness::kOther;
  const std::string before = LEVADA_TRY(content.Read(offset - overlap(), overlap()));
  if (before.size() < overlap()) return Likeness::kShorter;
  return Hash(before) == recent ? Likeness::kSame : Likeness::kOther;
}

bool Mark::Fits(std::string_view block) const {
  if (block.size() < overlap() || Hash(block.substr(0, overlap())) != recent) return false;
  return offset > kSpan || first_line == 0 || FirstLineOf(block) == first_line;
}

void Mark::Advance(std::string_view block, std::size_t length) {
  const std::string_view passed = block.substr(0, overlap() + length);
  if (offset <= kSpan) {
    first_line = FirstLineOf(block);
    head = Hash(passed.substr(0, kSpan));
  }
  offset += length;
  recent = Hash(passed.substr(passed.size() - overlap()));
}

std::string Position::ToText() const {
  return fmt::format("{} {} {} {} {} {} {} {} {} {} {} {} {}", mark.offset, mark.first_line, mark.head,
                     mark.recent, id.inode, Count(id.birth), Count(modified), static_cast<int>(within),
                     finished_size ? *finished_size + 1 : 0, damaged ? 1 : 0, lost_at ? Count(*lost_at) : 0,
                     Escape(path), first_path == path ? "=" : Escape(first_path));
}

Result<Position> Position::Parse(std::string_view text) {
  const std::vector<std::string_view> words = SplitList(text, ' ');
  std::array<std::uint64_t, kNumbers> numbers{};
  bool well_formed = words.size() == kNumbers + 2;
  for (std::size_t i = 0; well_formed && i < kNumbers; ++i) {
    const auto number = ParseNumber<std::uint64_t>(words[i]);
    well_formed = number.has_value();
    numbers[i] = number.value_or(0);
  }
  const auto [offset, first_line, head, recent, inode, birth, changed, place, finished, broken, lost] =
      numbers;
  if (!well_formed || place > static_cast<std::uint64_t>(lines::Within::kLongRecord))
    return Fail(ErrorKind::kBadData, "a file's saved position is malformed");

  Position position{.first_path = PercentDecoded(words.back() == "=" ? words[kNumbers] : words.back()),
                    .path = PercentDecoded(words[kNumbers]),
                    .id = {.inode = inode, .birth = TimeOf(birth)},
                    .modified = TimeOf(changed),
                    .mark = {offset, first_line, head, recent},
                    .within = static_cast<lines::Within>(place),
                    .damaged = broken != 0};
  if (finished != 0) position.finished_size = finished - 1;
  if (lost != 0) position.lost_at = TimeOf(lost);
  return position;
}

}  // namespace levada::tail
