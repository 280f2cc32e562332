// `grep`, `extract` and `replace`.

#include <algorithm>

#include "transforms/columns.h"
#include "transforms/lines/line_step.h"
#include "transforms/lines/regex.h"
#include "transforms/lines/replacement.h"
#include "transforms/scope.h"

namespace levada::transforms {
namespace {

using Found = Matcher::Found;

Verdict GiveUp(LinePass& pass) { return pass.Reject(std::string(Matcher::kGaveUpReason)); }

class Grep final : public LineStep {
 public:
  void Declare(OptionSet& options) override {
    regex_.Declare(options, "Keeps the records that hold a match.");
    options.Add("invert", &invert_, "Keeps those that hold none instead.");
    DeclareColumn(options);
  }

  Result<void> Prepare() override {
    if (!regex_.is_set()) return MissingOption("pattern");
    return {};
  }

  void Run(LinePass& pass) const override {
    Matcher matcher(regex_, 0);
    pass.ForEach([&](std::size_t image) {
      const Found found = matcher.First(pass.read[0].At(image));
      if (found == Found::kGaveUp) return GiveUp(pass);
      return (found == Found::kYes) != invert_ ? Verdict::kKept : Verdict::kFiltered;
    });
  }

 private:
  Regex regex_;
  bool invert_ = false;
};

class Extract final : public LineStep {
 public:
  void Declare(OptionSet& options) override {
    regex_.Declare(options, "The groups of its first match fill the columns.");
    options.Add("into", &names_, "The columns for the groups, in order. Default: the groups' own names.");
    options.Add("optional", &optional_, "Whether a record without a match goes on, or is rejected.");
    DeclareColumn(options);
  }

  Result<void> Prepare() override {
    if (!regex_.is_set()) return MissingOption("pattern");
    const std::vector<std::string>& own_names = regex_.group_names();
    const bool takes_own_names = names_.empty();
    for (std::size_t group = 1; group < own_names.size(); ++group) {
      if (takes_own_names && !own_names[group].empty()) names_.push_back(own_names[group]);
      if (groups_.size() < names_.size()) groups_.push_back(group);
    }
    if (names_.empty()) return MissingOption("into").Hint("or name the groups, as in (?<level>\\w+)");
    if (groups_.size() < names_.size())
      return Fail(ErrorKind::kConfig, "`into` has {} columns for {} groups", names_.size(), groups_.size());
    return CheckNames(Makes({}));
  }

  [[nodiscard]] std::vector<Column> Makes(std::span<const Column> /*read*/) const override {
    std::vector<Column> made;
    made.reserve(names_.size());
    for (const std::string& name : names_) made.push_back(NewColumn(name, ValueType::kText));
    return made;
  }

  void Run(LinePass& pass) const override {
    Matcher matcher(regex_, groups_.back() + 1);
    pass.ForEach([&](std::size_t image) {
      const Found found = matcher.First(pass.read[0].At(image));
      if (found == Found::kGaveUp) return GiveUp(pass);
      if (found == Found::kNo && !optional_) return pass.Reject("it does not match the pattern of `extract`");
      for (std::size_t i = 0; i < groups_.size(); ++i) {
        if (found == Found::kNo) {
          pass.made[i].SetFormer(image);
        } else if (const std::optional<std::string_view> text = matcher.Group(groups_[i])) {
          pass.made[i].SetChecked(image, *text);
        } else {
          pass.made[i].SetNull(image);
        }
      }
      return Verdict::kKept;
    });
  }

 private:
  Regex regex_;
  std::vector<std::string> names_;
  std::vector<std::size_t> groups_;  ///< For each name.
  bool optional_ = false;
};

class Replace final : public LineStep {
 public:
  void Declare(OptionSet& options) override {
    regex_.Declare(options, "What to replace, wherever it is found.");
    options.Add("with", &with_, "What takes its place. `$1` is a group, and `\\$` a dollar sign.");
    options.Add("masks", &masks_,
                "Says that it hides secrets, so that the dead letters hold no record's bytes.");
    DeclareColumn(options);
  }

  Result<void> Prepare() override {
    if (!regex_.is_set()) return MissingOption("pattern");
    parts_ = LEVADA_TRY(ParseReplacement(with_, regex_).While("with"));
    return {};
  }

  [[nodiscard]] std::vector<Column> Makes(std::span<const Column> read) const override {
    return {
        NewColumn(read[0].name, read[0].type == ValueType::kBytes ? ValueType::kBytes : ValueType::kText)};
  }

  void Run(LinePass& pass) const override {
    Matcher matcher(regex_, std::ranges::max(parts_, {}, &Substitute::group).group.value_or(0) + 1);
    std::string replaced;
    pass.ForEach([&](std::size_t image) {
      if (!pass.read[0].HasValue(image)) {
        pass.made[0].SetNull(image);
        return Verdict::kKept;
      }
      const std::string_view subject = pass.read[0].At(image);
      std::string_view rest = subject;
      replaced.clear();
      Found found = matcher.First(subject);
      for (; found == Found::kYes; found = matcher.Next()) {
        const std::string_view match = *matcher.Group(0);
        replaced.append(rest.begin(), match.begin());
        rest = {match.end(), subject.end()};
        for (const Substitute& part : parts_) {
          replaced += part.text;
          if (part.group) replaced += matcher.Group(*part.group).value_or("");
        }
        if (replaced.size() > kLongestResult) return pass.Reject("`replace` makes it longer than 256 MiB");
      }
      if (found == Found::kGaveUp) return GiveUp(pass);
      pass.made[0].SetChecked(image, replaced.empty() ? rest : std::string_view(replaced += rest));
      return Verdict::kKept;
    });
  }

  [[nodiscard]] bool masks() const override { return masks_; }

 private:
  static constexpr std::size_t kLongestResult = 256 << 20;

  Regex regex_;
  std::string with_;
  std::vector<Substitute> parts_;
  bool masks_ = false;
};

}  // namespace

std::unique_ptr<LineStep> MakeGrep() { return std::make_unique<Grep>(); }
std::unique_ptr<LineStep> MakeExtract() { return std::make_unique<Extract>(); }
std::unique_ptr<LineStep> MakeReplace() { return std::make_unique<Replace>(); }

}  // namespace levada::transforms
