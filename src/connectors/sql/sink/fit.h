#pragma once

#include <string>
#include <string_view>

#include "connectors/sql/sink/sheet.h"
#include "connectors/sql/sink/type.h"

namespace levada::sql {

/// Decides whether the values of a source's column are kept exactly by a column of the target. No database
/// can be left to decide that: each rounds numbers and times, and cuts blanks, without a word.
class Fit {
 public:
  /// `lacks_four_bytes` is for MySQL's utf8mb3.
  Fit(const Server& server, const Column& source, Type target, bool takes_null,
      bool lacks_four_bytes = false);

  /// Gives `value` the form that the target reads, with any new text in `sheet`. Returns why it does not fit,
  /// in words that do not quote it, or else nothing. Must be called once for each value.
  [[nodiscard]] std::string_view Admit(Value& value, Sheet& sheet) const {
    if (!value.has_text()) return value.is_null() && !takes_null_ ? "it is NULL" : "";
    return is_certain_ ? "" : Check(value, sheet);
  }

  /// Says that a value did not fit, and why.
  [[nodiscard]] std::string Explain(std::string_view reason) const;

  [[nodiscard]] const Type& target() const { return target_; }

 private:
  std::string_view Check(Value& value, Sheet& sheet) const;
  std::string_view CheckNumber(Value& value, Sheet& sheet) const;
  std::string_view CheckInteger(Value& value, Sheet& sheet) const;
  std::string_view CheckFloat(Value& value, Sheet& sheet) const;
  [[nodiscard]] std::string_view CheckAffinity(std::string_view text) const;
  std::string_view CheckMoment(Value& value, Sheet& sheet) const;
  [[nodiscard]] std::string_view CheckTime(std::string_view text) const;
  [[nodiscard]] std::string_view CheckLabels(std::string_view text) const;
  std::string_view CheckText(Value& value) const;
  [[nodiscard]] std::string_view CheckJson(std::string_view text) const;

  Engine engine_;
  bool is_mariadb_;
  std::string column_;
  ValueType source_;
  bool is_source_padded_;
  Type target_;
  bool takes_null_;
  bool lacks_four_bytes_;
  bool is_certain_;  ///< Every value fits as it is.
};

bool IsInteger(ValueType type);
constexpr bool IsFloat(ValueType type) { return type == ValueType::kFloat || type == ValueType::kDouble; }
constexpr bool IsBinary(ValueType type) { return type >= ValueType::kBytes; }

}  // namespace levada::sql
