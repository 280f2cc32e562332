#include "formats/avro/resolution.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <utility>

#include "formats/avro/binary.h"
#include "formats/avro/documents.h"
#include "formats/avro/json_walk.h"

namespace levada::avro {
namespace {

using enum ErrorKind;

/// Defaults, names and items that take no bytes let a small datum say a large document.
constexpr std::size_t kMaxDocumentBytes = 1 << 30;
constexpr std::uint64_t kMaxEmptyItems = 1024;

Error CutShort() { return Fail(kBadData, "the Avro is cut short, or is not of this schema"); }

/// Whether every value of the leaf `from` is one of `to`.
bool Promotes(const Type& from, const Type& to) {
  using enum Kind;
  if (from.logical == Logical::kDecimal || to.logical == Logical::kDecimal) {
    return from.logical == to.logical && to.scale >= from.scale &&
           to.precision - to.scale >= from.precision - from.scale;
  }
  if (from.logical != Logical::kNone && to.logical != Logical::kNone && from.logical != to.logical) {
    return UnitOf(from) > 1 && std::to_underlying(to.logical) == std::to_underlying(from.logical) + 1;
  }
  if (from.kind == to.kind) return from.size == to.size;
  if (from.kind >= kInt && from.kind < to.kind && to.kind <= kDouble) return from.logical == Logical::kNone;
  if (to.kind == kString) return from.kind == kBytes || from.kind == kEnum;
  return to.kind == kBytes && (from.kind == kString || from.kind == kFixed);
}

Result<void> MatchFields(Resolution& record, ExtraFields extra) {
  const std::vector<Field>& wanted = record.to->fields;
  std::map<std::string_view, std::size_t> places;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    for (const std::string& alias : wanted[i].aliases) places.try_emplace(alias, i);
    places[wanted[i].name] = i;
  }
  record.sources.resize(wanted.size());
  for (const Field& field : record.from->fields) {
    const std::size_t index = record.children.size();
    const auto place = places.find(field.name);
    if (place == places.end() || record.sources[place->second]) {
      if (extra == ExtraFields::kRefuse) return NotInSchema(field.name);
      record.children.push_back({.from = field.type.get()});
      record.in_order = false;
      continue;
    }
    record.children.push_back(LEVADA_TRY(
        Resolution::Make(*field.type, *wanted[place->second].type, extra).While("field {}", field.name)));
    record.children.back().place = place->second;
    record.sources[place->second] = index;
    record.in_order &= place->second == index;
  }
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (!record.sources[i]) LEVADA_TRY(DefaultOf(wanted[i]));
  }
  return {};
}

/// The branch most like `writer` that can read it.
Result<Resolution> ResolveToBranch(const Type& writer, const Type& reader, ExtraFields extra) {
  const auto unlikeness = [&](const TypePtr& branch) {
    return std::pair(branch->kind != writer.kind, branch->name != writer.name);
  };
  std::vector<TypePtr> branches = reader.children;
  std::ranges::stable_sort(branches, {}, unlikeness);
  std::optional<Error> first_error;
  for (const TypePtr& branch : branches) {
    Result<Resolution> resolved = Resolution::Make(writer, *branch, extra);
    if (resolved) return resolved;
    if (!first_error && branch->kind == writer.kind) first_error = std::move(resolved).error();
  }
  return first_error ? *std::move(first_error) : Unexpected(reader, Describe(writer));
}

/// Calls `take(name)` at each item of an array or map.
template <typename TakeItem>
Result<void> ForEachItem(const Type& type, ByteReader& in, const TakeItem& take) {
  static const Type kName{.kind = Kind::kString};
  for (std::int64_t block = ReadLong(in); block != 0; block = ReadLong(in)) {
    if (block < 0) ReadLong(in);  // Its size in bytes.
    const auto count = block < 0 ? 0 - static_cast<std::uint64_t>(block) : static_cast<std::uint64_t>(block);
    if (count > in.rest().size() + kMaxEmptyItems) return CutShort();
    for (std::uint64_t i = 0; i < count; ++i) {
      Leaf name;
      if (type.kind == Kind::kMap) LEVADA_TRY(ReadLeaf(kName, in, name));
      LEVADA_TRY(take(name.bytes));
    }
  }
  return in.ok() ? Result<void>() : CutShort();
}

Result<void> RecordToDocument(const Resolution& record, ByteReader& in, ByteBuffer& out) {
  std::vector<ByteReader> starts;
  if (!record.in_order) {
    for (const Resolution& field : record.children) {
      starts.push_back(in);
      LEVADA_TRY(SkipDatum(*field.from, in));
    }
  }
  for (std::size_t i = 0; i < record.sources.size(); ++i) {
    const Field& field = record.to->fields[i];
    const DocumentOutput part = DocumentOutput{&out}.Part(*record.to, i, field.name);
    if (const std::optional<std::size_t> source = record.sources[i]) {
      ByteReader& from = record.in_order ? in : starts[*source];
      LEVADA_TRY(record.children[*source].ToDocument(from, out).While("field {}", field.name));
    } else {
      JsonReader value(LEVADA_TRY(DefaultOf(field)));
      LEVADA_TRY(Walk(*field.type, value, kDefaultRules, part).While("the default of {}", field.name));
    }
  }
  return {};
}

}  // namespace

Result<Resolution> Resolution::Make(const Type& writer, const Type& reader, ExtraFields extra) {
  Resolution plan{.from = &writer, .to = &reader};
  if (writer.kind == Kind::kUnion) {
    for (const TypePtr& branch : writer.children) {
      Result<Resolution> resolved = Make(*branch, reader, extra);
      plan.children.push_back(resolved ? *std::move(resolved)
                                       : Resolution{.mismatch = resolved.error().message()});
    }
  } else if (reader.kind == Kind::kUnion) {
    return ResolveToBranch(writer, reader, extra);
  } else if (writer.is_leaf() ? !reader.is_leaf() || !Promotes(writer, reader) : writer.kind != reader.kind) {
    return Unexpected(reader, Describe(writer));
  } else if (writer.kind == Kind::kRecord) {
    LEVADA_TRY(MatchFields(plan, extra));
  } else if (!writer.is_leaf()) {
    plan.children.push_back(LEVADA_TRY(Make(writer.item(), reader.item(), extra)));
  }
  return plan;
}

Result<const Resolution*> Resolution::Choose(ByteReader& in) const {
  if (from->kind != Kind::kUnion) return this;
  const auto index = static_cast<std::size_t>(ReadLong(in));
  if (!in.ok() || index >= children.size()) return CutShort();
  if (children[index].from == nullptr) return Error(kBadData, children[index].mismatch);
  return &children[index];
}

Result<void> Resolution::ToLeaf(ByteReader& in, Leaf& leaf) const {
  LEVADA_TRY(ReadLeaf(*from, in, leaf));
  if (from == to) return {};
  if (to->logical == Logical::kDecimal) {
    for (int scale = from->scale; scale < to->scale; ++scale) leaf.decimal.MultiplyAdd(10, 0);
  } else if (to->kind == Kind::kEnum) {
    const bool falls_back = to->default_symbol && !std::ranges::contains(to->symbols, leaf.bytes);
    return SetSymbol(*to, falls_back ? std::string_view(*to->default_symbol) : leaf.bytes, leaf);
  } else if (to->kind == Kind::kString) {
    if (from->kind != to->kind || from->logical != to->logical) return CheckText(*to, leaf);
  } else if (to->kind == Kind::kInt || to->kind == Kind::kLong) {
    if (to->logical == Logical::kNone) leaf.integer /= UnitOf(*from);
    if (to->logical != Logical::kNone && from->logical == Logical::kNone)
      return SetTime(*to, leaf.integer, leaf);
  } else if (from->kind == Kind::kInt || from->kind == Kind::kLong) {
    leaf.real =
        to->kind == Kind::kFloat ? static_cast<float>(leaf.integer) : static_cast<double>(leaf.integer);
    if (static_cast<__int128_t>(leaf.real) != leaf.integer) {
      return Fail(kBadData, "more digits than {} holds", Describe(*to));
    }
  }
  return {};
}

Result<void> Resolution::ToDocument(ByteReader& in, ByteBuffer& out) const {
  if (to == nullptr) return SkipDatum(*from, in);
  if (out.size() > kMaxDocumentBytes) return Fail(kBadData, "its JSON is over {} bytes", kMaxDocumentBytes);
  const Resolution& value = *LEVADA_TRY(Choose(in));
  const Type& type = *value.to;
  const DocumentOutput document{&out};
  if (type.is_leaf()) {
    Leaf leaf;
    LEVADA_TRY(value.ToLeaf(in, leaf));
    return document.Value(type, leaf);
  }
  document.Open(type);
  std::size_t items = 0;
  const auto take_item = [&](std::string_view name) {
    return value.children[0].ToDocument(in, *document.Part(type, items++, name).out);
  };
  LEVADA_TRY(type.kind == Kind::kRecord ? RecordToDocument(value, in, out)
                                        : ForEachItem(type, in, take_item));
  document.Close(type, items);
  return {};
}

Result<void> SkipDatum(const Type& type, ByteReader& in) {
  if (type.kind == Kind::kUnion) {
    const auto index = static_cast<std::size_t>(ReadLong(in));
    if (!in.ok() || index >= type.children.size()) return CutShort();
    return SkipDatum(*type.children[index], in);
  }
  if (Leaf leaf; type.is_leaf()) {
    std::ignore = ReadLeaf(type, in, leaf);  // What it holds does not matter.
    return in.ok() ? Result<void>() : CutShort();
  }
  if (type.kind != Kind::kRecord)
    return ForEachItem(type, in, [&](std::string_view /*name*/) { return SkipDatum(type.item(), in); });
  for (const Field& field : type.fields) LEVADA_TRY(SkipDatum(*field.type, in));
  return {};
}

}  // namespace levada::avro
