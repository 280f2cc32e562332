#pragma once

#include <string>
#include <string_view>

namespace levada::cli {

/// The columns that printable text takes on a terminal.
int WidthOf(std::string_view text);

/// Printable `text` in at most `width` columns. What does not fit is taken from the middle, since names that
/// start alike end differently.
std::string Shorten(std::string_view text, int width);

/// A line of fields that fits a terminal.
class Line {
 public:
  Line(int width, bool has_colour) : room_(width), has_colour_(has_colour) {}

  /// Adds printable text if it fits; after a field that does not, none is added. `style` is an SGR parameter.
  Line& Add(std::string_view field, std::string_view style = "");

  /// For the next field.
  [[nodiscard]] int room() const { return room_ - static_cast<int>(gap().size()); }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  [[nodiscard]] std::string_view gap() const { return text_.empty() ? "" : "  "; }

  int room_;
  bool has_colour_;
  std::string text_;
};

}  // namespace levada::cli
