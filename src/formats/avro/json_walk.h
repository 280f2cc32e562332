#pragma once

#include <array>
#include <cstddef>
#include <memory_resource>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/json_reader.h"
#include "base/json_text.h"
#include "formats/avro/leaf_text.h"

/// Reading JSON against a type. What is read goes, in the type's own order, to an output:
///
///     Result<void> Value(const Type&, const Leaf&);     // A leaf, which may be null.
///     void Branch(std::size_t index);                   // Before the value of a union.
///     void Open(const Type&);                           // A record, array or map...
///     Out Part(const Type&, std::size_t index, std::string_view name);  // ...the output of each part...
///     void Close(const Type&, std::size_t parts);       // ...and its end.
///
/// The JSON must be UTF-8.
namespace levada::avro {

/// An output that keeps nothing.
struct NoOutput {
  static Result<void> Value(const Type& /*type*/, const Leaf& /*leaf*/) { return {}; }
  static void Branch(std::size_t /*index*/) {}
  static void Open(const Type& /*type*/) {}
  static NoOutput Part(const Type& /*type*/, std::size_t /*index*/, std::string_view /*name*/) { return {}; }
  static void Close(const Type& /*type*/, std::size_t /*parts*/) {}
};

/// An output that appends a document.
struct DocumentOutput {
  [[nodiscard]] Result<void> Value(const Type& type, const Leaf& leaf) const {
    PrintLeaf(type, leaf, *out);
    return {};
  }
  static void Branch(std::size_t /*index*/) {}
  void Open(const Type& type) const { out->AppendValue(type.kind == Kind::kArray ? '[' : '{'); }
  [[nodiscard]] DocumentOutput Part(const Type& type, std::size_t index, std::string_view name) const {
    if (index > 0) out->AppendValue(',');
    if (type.has_plain_names && type.kind == Kind::kRecord) {
      out->EndAt(Put(Put(Put(out->Reserve(name.size() + 3), "\""), name), "\":"));
    } else if (type.kind != Kind::kArray) {
      AppendJsonString(name, *out);
      out->AppendValue(':');
    }
    return *this;
  }
  void Close(const Type& type, std::size_t /*parts*/) const {
    out->AppendValue(type.kind == Kind::kArray ? ']' : '}');
  }

  ByteBuffer* out;
};

Error NotInSchema(std::string_view field);

/// The JSON, under kDefaultRules, of a field that the data lacks: its default, or else null if it allows
/// that.
Result<std::string_view> DefaultOf(const Field& field);

/// The error for the next value, which is not of `type`.
Error Unexpected(const Type& type, JsonReader in);

/// Takes a leaf, which may then point into `scratch`.
Result<void> TakeLeaf(const Type& type, JsonReader& in, const JsonRules& rules, Leaf& leaf,
                      std::string& scratch);

/// Takes the remaining members of an object, and its end. Puts the JSON of each in `values`, which is for the
/// fields from `first` on.
Result<void> TakeRemainingMembers(const Type& record, std::size_t first, JsonReader& in,
                                  const JsonRules& rules, std::span<std::string_view> values);

struct Choice {
  std::size_t branch = 0;
  bool is_tagged = false;  ///< As in Avro's own JSON: {"long":1}.
};

/// The branch of a union that the next value is of. It takes only blanks.
Result<Choice> ChooseBranch(const Type& type, JsonReader& in, const JsonRules& rules);

/// Takes an object, and calls `take(index, reader, rules)` for each field of `record` in order, with a reader
/// that stands at its value or its default.
template <typename TakeField>
Result<void> WalkFields(const Type& record, JsonReader& in, const JsonRules& rules, const TakeField& take) {
  if (!in.Take('{')) return Unexpected(record, in);
  const std::span<const Field> fields = record.fields;
  const auto named = [&](Error error, std::size_t index) {
    return std::move(error).While("field {}", fields[index].name);
  };

  // Members mostly come in the type's order, and then are read where they stand.
  std::size_t next = 0;
  bool more = !in.Take('}');
  for (; more && next < fields.size() && record.has_plain_names && in.TakeNameIf(fields[next].name); ++next) {
    if (Result<void> taken = take(next, in, rules); !taken) return named(std::move(taken).error(), next);
    more = in.Take(',');
    if (!more && !in.Take('}')) return in.Invalid();
  }
  if (!more && next == fields.size()) return {};

  std::array<std::byte, 1024> stack;
  std::pmr::monotonic_buffer_resource memory(stack.data(), stack.size());
  std::pmr::vector<std::string_view> values(fields.size() - next, &memory);
  if (more) LEVADA_TRY(TakeRemainingMembers(record, next, in, rules, values));
  for (std::string_view value : values) {
    const bool is_missing = value.empty();
    if (is_missing) value = LEVADA_TRY(DefaultOf(fields[next]));
    JsonReader part(value);
    Result<void> taken = take(next, part, is_missing ? kDefaultRules : rules);
    if (!taken) return named(std::move(taken).error(), next);
    ++next;
  }
  return {};
}

template <typename Out>
Result<void> Walk(const Type& type, JsonReader& in, const JsonRules& rules, Out out);

template <typename Out>
Result<void> WalkUnion(const Type& type, JsonReader& in, const JsonRules& rules, Out out) {
  const Choice choice = LEVADA_TRY(ChooseBranch(type, in, rules));
  out.Branch(choice.branch);
  // Choosing among several branches has tried the value already; trying it again would double at each level.
  if (std::is_same_v<Out, NoOutput> && !choice.is_tagged && &WithoutNull(type) == &type) {
    LEVADA_TRY(in.TakeValue());
    return {};
  }
  const auto take = [&](std::string_view /*tag*/) {
    return Walk(*type.children[choice.branch], in, rules, out);
  };
  return choice.is_tagged ? in.TakeObject(take) : take("");
}

template <typename Out>
Result<void> WalkParts(const Type& type, JsonReader& in, const JsonRules& rules, Out out) {
  if (in.Peek() != (type.kind == Kind::kArray ? '[' : '{')) return Unexpected(type, in);
  std::size_t parts = type.fields.size();
  const auto take_item = [&](std::string_view name = "") {
    return Walk(type.item(), in, rules, out.Part(type, parts++, name));
  };
  out.Open(type);
  if (type.kind == Kind::kRecord) {
    LEVADA_TRY(WalkFields(type, in, rules, [&](std::size_t i, JsonReader& value, const JsonRules& its_rules) {
      return Walk(*type.fields[i].type, value, its_rules, out.Part(type, i, type.fields[i].name));
    }));
  } else {
    LEVADA_TRY(type.kind == Kind::kArray ? in.TakeArray(take_item) : in.TakeObject(take_item));
  }
  out.Close(type, parts);
  return {};
}

/// Takes one value of `type`.
template <typename Out>
Result<void> Walk(const Type& type, JsonReader& in, const JsonRules& rules, Out out) {
  if (type.kind == Kind::kUnion) return WalkUnion(type, in, rules, out);
  if (!type.is_leaf()) return WalkParts(type, in, rules, out);
  Leaf leaf;
  std::string scratch;
  LEVADA_TRY(TakeLeaf(type, in, rules, leaf, scratch));
  return out.Value(type, leaf);
}

/// Takes a value of `type`, and sets `image` of its ColumnOf. A failure leaves the column as it was.
Result<void> StoreJson(const Type& type, JsonReader& in, const JsonRules& rules, ColumnBuilder& column,
                       std::size_t image);

Result<void> StoreDefault(const Field& field, ColumnBuilder& column, std::size_t image);

/// Adds an image to `rows`, which has room and the ColumnsOf `record`, by `store(index, column, image)` for
/// each field. After a failure the image is there but holds nothing of use.
template <typename Store>
Result<void> FillImage(const Type& record, RowsBuilder& rows, const Store& store) {
  const std::size_t image = rows.AddImage();
  const std::span<ColumnBuilder> columns = rows.columns();
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (Result<void> stored = store(i, columns[i], image); !stored) {
      for (ColumnBuilder& column : columns.subspan(i)) column.SetNull(image);
      return std::move(stored).While("field {}", record.fields[i].name);
    }
  }
  return {};
}

/// Appends the datum of the one value that is `json`.
Result<void> JsonToDatum(const Type& type, std::string_view json, const JsonRules& rules, ByteBuffer& out);

}  // namespace levada::avro
