#include "engine/reconcile/deletion_limit.h"

#include "base/strings.h"

namespace levada::reconcile {
namespace {

constexpr double kDefaultPercent = 50;
constexpr std::uint64_t kFewRows = 10;

}  // namespace

Result<DeletionLimit> DeletionLimit::Parse(std::string_view text) {
  DeletionLimit limit;
  text = TrimSpace(text);
  if (text.ends_with('%')) {
    limit.percent_ = ParseNumber<double>(TrimSpace(text.substr(0, text.size() - 1)));
  } else {
    limit.rows_ = ParseNumber<std::uint64_t>(text);
  }
  if (limit.rows_ || (limit.percent_ && *limit.percent_ >= 0 && *limit.percent_ <= 100)) return limit;
  return Fail(ErrorKind::kConfig, "'{}' is neither a number of rows nor a share from 0% to 100%", text);
}

Result<void> DeletionLimit::Check(std::string_view place, std::uint64_t deleted, std::uint64_t kept,
                                  std::uint64_t fed) const {
  const bool is_within_share =
      static_cast<double>(deleted) * 100 <= static_cast<double>(kept) * percent_.value_or(kDefaultPercent);
  const bool is_few = !percent_ && deleted <= kFewRows && fed > 0;
  if (rows_ ? deleted <= *rows_ : is_within_share || is_few) return {};
  return Fail(ErrorKind::kFailed, "refusing to delete {} of the {} rows of {}{}; nothing was changed",
              deleted, kept, place, fed == 0 ? ", whose source is empty" : "")
      .Hint("if the source is right, allow it with --set source.most_deleted={}", deleted);
}

}  // namespace levada::reconcile
