#include <openssl/rand.h>

#include <array>
#include <utility>

#include "base/uuid_text.h"
#include "formats/template_pieces.h"
#include "transforms/columns.h"
#include "transforms/lines/host.h"
#include "transforms/lines/line_step.h"
#include "transforms/lines/time_format.h"
#include "transforms/scope.h"

namespace levada::transforms {
namespace {

/// Random UUIDs. The random bytes are fetched for many at a time.
class UuidMaker {
 public:
  void AppendTo(std::string& text) {
    if (next_ == ids_.size()) {
      LEVADA_CHECK(RAND_bytes(ids_[0].data(), sizeof ids_) == 1);
      next_ = 0;
    }
    UuidBytes& id = ids_[next_++];
    id[6] = (id[6] & 0x0F) | 0x40;  // Version 4.
    id[8] = (id[8] & 0x3F) | 0x80;  // The variant of RFC 9562.
    std::array<char, kUuidText> room{};
    text.append(room.data(), WriteUuid(room.data(), id));
  }

 private:
  std::array<UuidBytes, 128> ids_{};
  std::size_t next_ = ids_.size();
};

class Stamp final : public LineStep {
 public:
  void Declare(OptionSet& options) override {
    AddMap(
        options, "columns", &written_,
        "The text of each column. It may hold `{COLUMN}`, `{host()}`, `{fqdn()}`, `{ip()}`, `{uuid()}` and "
        "`{now()}`.");
    options.Add("overwrite", &overwrite_, "Whether a value that a record has already is replaced.");
  }

  Result<void> Prepare() override {
    if (written_.empty()) return MissingOption("columns");
    for (const auto& [name, text] : written_) {
      std::vector<Part>& parts = templates_.emplace_back();
      for (TemplatePiece& piece : LEVADA_TRY(SplitTemplate(text).While("{}", name)))
        parts.push_back(LEVADA_TRY(PartOf(std::move(piece)).While("{}", name)));
    }
    return {};
  }

  [[nodiscard]] std::vector<std::string> Reads() const override { return reads_; }

  [[nodiscard]] std::vector<Column> Makes(std::span<const Column> /*read*/) const override {
    std::vector<Column> made;
    for (std::size_t i = 0; i < written_.size(); ++i) {
      const std::string& name = written_[i].first;
      made.push_back(IsNow(i) ? NewColumn(name, ValueType::kTimestamp, 0, 6)
                              : NewColumn(name, ValueType::kText));
    }
    return made;
  }

  void Run(LinePass& pass) const override {
    const std::int64_t now = MicrosNow();
    const std::string millis = std::to_string(now / 1000);
    UuidMaker uuids;
    std::string text;
    pass.ForEach([&](std::size_t image) {
      for (std::size_t i = 0; i < templates_.size(); ++i) {
        if (!overwrite_ && pass.made[i].HadValue(image)) {
          pass.made[i].SetFormer(image);
          continue;
        }
        if (IsNow(i)) {
          pass.made[i].SetInstant(image, now);
          continue;
        }
        text.clear();
        for (const Part& part : templates_[i]) {
          switch (part.kind) {
            case Kind::kText:
              text += part.text;
              break;
            case Kind::kColumn:
              text += pass.read[part.column].At(image);
              break;
            case Kind::kNow:
              text += millis;
              break;
            case Kind::kUuid:
              uuids.AppendTo(text);
              break;
          }
        }
        reads_.empty() ? pass.made[i].Set(image, text) : pass.made[i].SetChecked(image, text);
      }
      return Verdict::kKept;
    });
  }

 private:
  enum class Kind : std::uint8_t { kText, kColumn, kNow, kUuid };

  struct Part {
    Kind kind = Kind::kText;
    std::string text;
    std::size_t column = 0;  ///< In `reads_`.
  };

  /// Such a column holds instants, and not text.
  [[nodiscard]] bool IsNow(std::size_t column) const {
    return templates_[column].size() == 1 && templates_[column][0].kind == Kind::kNow;
  }

  Result<Part> PartOf(TemplatePiece piece) {
    if (!piece.is_field) return Part{Kind::kText, std::move(piece.text)};
    if (piece.text.empty()) return Fail(ErrorKind::kConfig, "a field has no name");
    if (piece.text == "host()") return Part{Kind::kText, Host::Name()};
    if (piece.text == "fqdn()") return Part{Kind::kText, Host::Find().fqdn};
    if (piece.text == "ip()") return Part{Kind::kText, Host::Find().ip};
    if (piece.text == "uuid()") return Part{Kind::kUuid};
    if (piece.text == "now()") return Part{Kind::kNow};
    if (piece.text.ends_with("()")) {
      return Fail(ErrorKind::kConfig, "there is no {}", piece.text)
          .Hint("there are host(), fqdn(), ip(), uuid() and now()");
    }
    reads_.push_back(std::move(piece.text));
    return Part{.kind = Kind::kColumn, .column = reads_.size() - 1};
  }

  NamedTexts written_;
  bool overwrite_ = true;
  std::vector<std::vector<Part>> templates_;  ///< As `written_`.
  std::vector<std::string> reads_;
};

}  // namespace

std::unique_ptr<LineStep> MakeStamp() { return std::make_unique<Stamp>(); }

}  // namespace levada::transforms
