#include "cli/terminal/frame.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "base/printable.h"
#include "cli/terminal/line.h"
#include "engine/backlog_units.h"

namespace levada::cli {
namespace {

using Phase = ProgressReport::Phase;
using TableCopy = ProgressReport::TableCopy;
using Fields = std::vector<std::string>;

constexpr int kMostLines = 12;
constexpr int kWidestName = 32;
constexpr int kWidestBar = 30;
constexpr int kNarrowestBar = 7;

/// What the figures after a bar take at most, with the gaps.
constexpr int kFiguresWidth = 44;

struct Look {
  std::string_view word;
  std::string_view style;
};

Look LookOf(Phase phase) {
  switch (phase) {
    case Phase::kCopying:
      return {"copying", "1;36"};
    case Phase::kStreaming:
      return {"streaming", "1;32"};
    case Phase::kRetrying:
      return {"retrying", "1;33"};
    case Phase::kDone:
      return {"done", "1"};
    case Phase::kFailed:
      return {"failed", "1;31"};
    default:
      return {"starting", "1"};
  }
}

/// At most three digits and a prefix: 999, 1.23k, 12.3M.
std::string Rounded(double amount, std::string_view gap = "") {
  constexpr std::array kPrefixes{"", "k", "M", "G", "T", "P", "E"};
  std::size_t power = 0;
  for (; amount >= 999.5 && power + 1 < kPrefixes.size(); ++power) amount /= 1000;
  const int decimals = power == 0 ? 0 : static_cast<int>(amount < 99.95) + static_cast<int>(amount < 9.995);
  return fmt::format("{:.{}f}{}{}", amount, decimals, gap, kPrefixes[power]);
}

std::string Counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", Rounded(static_cast<double>(count)), noun, count == 1 ? "" : "s");
}

std::string RateText(double rate) {
  if (rate <= 0) return "";
  return rate < 0.5 ? "<1/s" : Rounded(rate) + "/s";
}

std::string TimeText(double seconds) {
  if (seconds < 1) return fmt::format("{:.0f}ms", std::floor(seconds * 1000));
  const auto whole = static_cast<std::uint64_t>(std::min(seconds, 1e12));
  if (whole < 60) return fmt::format("{}s", whole);
  if (whole < 3600) return fmt::format("{}m{:02}s", whole / 60, whole % 60);
  if (whole < 86'400) return fmt::format("{}h{:02}m", whole / 3600, whole / 60 % 60);
  return fmt::format("{}d{:02}h", whole / 86'400, whole / 3600 % 24);
}

std::string TimeLeft(std::uint64_t rows, double rate) {
  if (rows == 0 || rate <= 0) return "";
  return TimeText(std::ceil(static_cast<double>(rows) / rate)) + " left";
}

std::string BacklogText(const Backlog& backlog) {
  if (backlog.amount == 0) return "";
  if (backlog.unit == Backlog::Unit::kBytes)
    return Rounded(static_cast<double>(backlog.amount), " ") + "B behind";
  const std::string_view plural = NameOf(backlog.unit);
  return Counted(backlog.amount, plural.substr(0, plural.size() - 1)) + " behind";
}

bool IsUnderWay(const TableCopy& copy) { return copy.began && !copy.ended; }

std::uint64_t RowsLeft(const TableCopy& copy) {
  return copy.ended ? 0 : std::max(copy.expected.value_or(0), copy.rows) - copy.rows;
}

/// Stays short of the whole, since the size is only an estimate. Empty if there is none.
std::optional<double> ShareDone(const TableCopy& copy) {
  if (copy.expected.value_or(0) == 0) return std::nullopt;
  return std::min(0.99, static_cast<double>(copy.rows) / static_cast<double>(*copy.expected));
}

std::string PercentText(const TableCopy& copy) {
  const std::optional<double> share = ShareDone(copy);
  return share ? fmt::format("{}%", static_cast<int>(*share * 100)) : "";
}

/// What follows the phase, the most telling first. Some are empty.
Fields FiguresOf(const Sight& sight) {
  const ProgressReport& report = sight.report;
  if (report.phase == Phase::kStarting) return {};
  Fields fields{Counted(report.delivered, "row"), RateText(sight.rate)};
  if (report.phase == Phase::kCopying) {
    const ProgressReport::CopyTotals& totals = report.copy_totals;
    fields.push_back(TimeLeft(totals.rows_left, sight.rate));
    if (const std::uint64_t all = totals.tables_copied + totals.tables_left; all > 1)
      fields.push_back(fmt::format("{} of {} tables done", totals.tables_copied, all));
  } else if (report.phase == Phase::kStreaming) {
    if (report.lag) fields.push_back("lag " + TimeText(std::chrono::duration<double>(*report.lag).count()));
    if (report.backlog) fields.push_back(BacklogText(*report.backlog));
  }
  if (report.rejected > 0) fields.push_back(Rounded(static_cast<double>(report.rejected)) + " rejected");
  return fields;
}

/// A name in exactly `width` columns.
std::string NameCell(std::string_view name, int width) {
  std::string cell = Shorten(Printable(name), width);
  return cell.append(width - WidthOf(cell), ' ');
}

std::string Bar(std::optional<double> share, int width) {
  const int inner = width - 2;
  const std::string filled = share ? std::string(static_cast<std::size_t>(*share * inner), '=') + '>' : "";
  return fmt::format("[{:<{}}]", filled, inner);
}

class Painter {
 public:
  // Some terminals wrap as soon as the last column is written.
  Painter(std::span<const Sight> sights, const Screen& screen)
      : width_(std::max(0, screen.columns - 1)), has_colour_(screen.has_colour) {
    for (const Sight& sight : sights) {
      Widen(name_width_, sight.name);
      for (const TableCopy& copy : sight.report.copies) Widen(table_width_, copy.table);
    }
  }

  [[nodiscard]] std::string Headline(const Sight& sight) const {
    const auto [word, style] = LookOf(sight.report.phase);
    Line line = NewLine();
    line.Add(NameCell(sight.name, name_width_)).Add(word, style);
    const bool is_unwell = sight.report.phase == Phase::kRetrying || sight.report.phase == Phase::kFailed;
    if (is_unwell && sight.report.last_error)
      return line.Add(Shorten(Printable(sight.report.last_error->message()), line.room())).text();
    for (const std::string& field : FiguresOf(sight)) line.Add(field);
    return line.text();
  }

  [[nodiscard]] std::string TableLine(const TableCopy& copy, ProgressReport::Time now) const {
    Line line = NewLine();
    line.Add("  " + NameCell(copy.table, table_width_));
    if (line.room() > 2 * kNarrowestBar)
      line.Add(Bar(ShareDone(copy), std::clamp(line.room() - kFiguresWidth, kNarrowestBar, kWidestBar)),
               "36");
    const double seconds = std::chrono::duration<double>(now - *copy.began).count();
    const double rate = seconds > 0 ? static_cast<double>(copy.rows) / seconds : 0;
    line.Add(fmt::format("{:>3}", PercentText(copy))).Add(Counted(copy.rows, "row")).Add(RateText(rate));
    return line.Add(TimeLeft(RowsLeft(copy), rate)).text();
  }

  [[nodiscard]] Line NewLine() const { return {width_, has_colour_}; }

 private:
  void Widen(int& column, std::string_view name) const {
    column = std::max(column, std::min({WidthOf(Printable(name)), kWidestName, width_ / 3}));
  }

  int width_;
  bool has_colour_;
  int name_width_ = 0;
  int table_width_ = 0;
};

}  // namespace

std::vector<std::string> DrawFrame(std::span<const Sight> sights, const Screen& screen) {
  const int most = std::min(kMostLines, screen.rows / 2);
  const Painter painter(sights, screen);
  std::vector<std::string> lines;
  // Each pipeline's own line comes before any other's tables.
  std::ptrdiff_t spare = most - std::ssize(sights);
  for (const Sight& sight : sights) {
    lines.push_back(painter.Headline(sight));
    if (sight.report.phase != Phase::kCopying) continue;
    for (const TableCopy& copy : sight.report.copies | std::views::filter(IsUnderWay)) {
      if (spare-- > 0) lines.push_back(painter.TableLine(copy, sight.time));
    }
  }
  if (std::ssize(lines) > most) {
    lines.resize(most);
    if (most > 1)
      lines.back() = painter.NewLine().Add(fmt::format("and {} more", sights.size() - most + 1)).text();
  }
  return lines;
}

std::string DescribeProgress(const Sight& sight) {
  Fields fields = FiguresOf(sight);
  fields.emplace(fields.begin(), LookOf(sight.report.phase).word);
  if (const auto copy = std::ranges::find_if(sight.report.copies, IsUnderWay);
      copy != sight.report.copies.end())
    fields.push_back(copy->table + " at " +
                     (ShareDone(*copy) ? PercentText(*copy) : Counted(copy->rows, "row")));
  std::erase(fields, "");
  return fmt::to_string(fmt::join(fields, ", "));
}

}  // namespace levada::cli
