#include "transforms/lines/shapes.h"

#include <algorithm>

#include "config/options.h"
#include "formats/template_pieces.h"
#include "transforms/scope.h"

namespace levada::transforms {
namespace {

using PartKind = Shape::Part::Kind;

/// A shape as the user wrote it.
struct Draft {
  void Declare(OptionSet& options) {
    options.AddNested(
        "pattern", "TEXT", "", [this](const Setting& written) { return ReadPattern(written); }, "");
    options.Add("require", &require, "");
    AddMap(options, "equal", &equal, "");
    AddMap(options, "columns", &columns, "");
    options.Add("time", &time, "");
  }

  Result<void> ReadPattern(const Setting& written) {
    if (written.shape != Setting::Shape::kText) return Fail(ErrorKind::kConfig, "put it in quotes");
    pattern = written.text;
    return {};
  }

  std::string pattern;
  std::vector<std::string> require;
  NamedTexts equal;
  NamedTexts columns;
  std::string time;
};

Result<Shape::Part> PartOf(TemplatePiece piece) {
  if (!piece.is_field) return Shape::Part{PartKind::kLiteral, std::move(piece.text)};
  if (piece.text == "json") return Shape::Part{PartKind::kJson};
  if (piece.text == "epoch_ms") return Shape::Part{PartKind::kEpochMillis};
  if (piece.text == "text") return Shape::Part{PartKind::kText};
  return Fail(ErrorKind::kConfig, "there is no field {{{}}}", piece.text)
      .Hint("the fields are {{json}}, {{epoch_ms}} and {{text}}");
}

Result<void> ReadParts(const std::string& pattern, Shape& shape) {
  if (pattern.empty()) return MissingOption("pattern");
  for (TemplatePiece& piece : LEVADA_TRY(SplitTemplate(pattern))) {
    Shape::Part part = LEVADA_TRY(PartOf(piece));
    if ((part.kind == PartKind::kJson || part.kind == PartKind::kEpochMillis) && shape.Has(part.kind))
      return Fail(ErrorKind::kConfig, "it has {{{}}} twice", piece.text);
    const bool follows_text = !shape.parts.empty() && shape.parts.back().kind == PartKind::kText;
    if (follows_text && part.kind != PartKind::kLiteral && part.kind != PartKind::kJson)
      return Fail(ErrorKind::kConfig, "nothing shows where {{text}} ends and {{{}}} starts", piece.text);
    shape.parts.push_back(std::move(part));
  }
  return {};
}

Result<Shape> Compile(std::string name, const Draft& draft, Shapes& all) {
  Shape shape{std::move(name)};
  LEVADA_TRY(ReadParts(draft.pattern, shape));
  const bool names_members =
      !draft.require.empty() || !draft.equal.empty() || !draft.columns.empty() || !draft.time.empty();
  if (names_members && !shape.Has(PartKind::kJson))
    return Fail(ErrorKind::kConfig, "it names members, but its pattern has no {{json}}");

  const auto member = [&](const std::string& path) -> Result<Shape::Member> {
    const std::size_t slot = LEVADA_TRY(all.scanner.Want(path));
    return Shape::Member{path, slot};
  };
  for (const std::string& path : draft.require) {
    if (path == "*") {
      shape.requires_any_member = true;
    } else {
      shape.required.push_back(LEVADA_TRY(member(path)));
    }
  }
  for (const auto& [path, value] : draft.equal) shape.equal.emplace_back(LEVADA_TRY(member(path)), value);
  if (!draft.time.empty()) shape.time = LEVADA_TRY(member(draft.time));
  for (const auto& [column, path] : draft.columns) {
    if (!std::ranges::contains(all.columns, column)) all.columns.push_back(column);
    shape.slots.resize(all.columns.size());
    const std::size_t slot = LEVADA_TRY(all.scanner.Want(path));
    shape.slots[std::ranges::find(all.columns, column) - all.columns.begin()] = slot;
  }
  return shape;
}

/// Without quotes, YAML reads `{json}` as a map whose one key has no value.
bool IsUnquotedField(const Setting& written) {
  return written.children.size() == 1 && written.children[0].shape == Setting::Shape::kNothing;
}

}  // namespace

bool Shape::Has(Part::Kind kind) const { return std::ranges::contains(parts, kind, &Part::kind); }

void Shapes::Read(const Setting& written, Problems& problems) {
  for (Setting entry : written.children) {
    const std::string name = std::exchange(entry.key, "pattern");
    Draft draft;
    OptionSet options;
    draft.Declare(options);
    const bool has_options = entry.shape == Setting::Shape::kMap && !IsUnquotedField(entry);
    options.Apply(has_options ? std::span(entry.children) : std::span(&entry, 1), problems);
    if (!problems.empty()) return;
    if (Result<Shape> shape = Compile(name, draft, *this).While("{}", name)) {
      shapes.push_back(*std::move(shape));
    } else {
      problems.Add(entry.place, shape.error());
    }
  }
  for (Shape& shape : shapes) shape.slots.resize(columns.size());
}

}  // namespace levada::transforms
