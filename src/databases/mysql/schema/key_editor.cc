#include "databases/mysql/schema/key_editor.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "databases/mysql/text/charset.h"
#include "databases/mysql/text/names.h"

namespace levada::mysql {
namespace {

using Method = KeySpec::Method;
using Origin = IndexDef::Origin;
using Keys = std::vector<KeySpec>;

bool HasExpression(const KeySpec& key) { return std::ranges::contains(key.parts, "", &KeyPart::column); }

bool HasPrefix(const KeySpec& key) {
  return std::ranges::any_of(key.parts, [](const KeyPart& part) { return part.prefix_length != 0; });
}

auto FindKey(auto& keys, const std::string& name) {
  return std::ranges::find_if(keys, [&](const KeySpec& key) { return SameName(key.name, name); });
}

template <typename Definition>
KeySpec SpecOf(const Definition& definition, KeySpec::Kind kind) {
  KeySpec key{.kind = kind, .name = definition.name};
  for (std::size_t i = 0; i < definition.columns.size(); ++i) {
    const auto& lengths = definition.prefix_lengths;
    key.parts.push_back({definition.columns[i], i < lengths.size() ? lengths[i] : 0});
  }
  return key;
}

template <typename Definition>
Definition DefinitionOf(const KeySpec& key) {
  Definition definition{.name = key.name};
  for (const KeyPart& part : key.parts) {
    definition.columns.push_back(part.column);
    if (HasPrefix(key)) definition.prefix_lengths.push_back(part.prefix_length);
  }
  return definition;
}

Keys ExistingKeys(const TableDef& table) {
  Keys keys;
  for (const KeyDef& unique : table.unique_keys) {
    KeySpec& key = keys.emplace_back(
        SpecOf(unique, unique.name == kPrimaryKeyName ? KeySpec::Kind::kPrimary : KeySpec::Kind::kUnique));
    if (table.engine == kMemoryEngine && !unique.is_prefix) key.method = Method::kTree;
  }
  for (const IndexDef& index : table.other_indexes) {
    keys.emplace_back(SpecOf(index, KeySpec::Kind::kPlain)).origin = index.origin;
  }
  return keys;
}

Result<void> DropAndRename(const TableChange& change, Keys& keys) {
  // An index that is not known by that name matters only if it may be a unique key under another.
  const bool has_unique = std::ranges::contains(keys, KeySpec::Kind::kUnique, &KeySpec::kind);
  const auto unknown = [](const std::string& name) {
    return Fail(ErrorKind::kBadData, "the table was not known to have an index {}", name);
  };

  for (const Removal& removal : change.removals) {
    if (removal.kind != Removal::Kind::kIndex) continue;
    if (const auto key = FindKey(keys, removal.name); key != keys.end()) {
      keys.erase(key);
    } else if (!removal.conditional && (has_unique || SameName(removal.name, kPrimaryKeyName))) {
      return unknown(removal.name);
    }
  }
  const Keys old = keys;
  for (const IndexRename& rename : change.renamed_indexes) {
    if (const auto key = FindKey(old, rename.from); key != old.end()) {
      KeySpec& renamed = keys[key - old.begin()];
      renamed.name = rename.to;
      renamed.origin = Origin::kDeclared;
    } else if (!rename.conditional && has_unique) {
      return unknown(rename.from);
    }
  }
  return {};
}

/// Spells a part's column as the table does, and drops a prefix that covers all of it.
void Bind(KeyPart& part, const ColumnDef& column) {
  part.column = column.name;
  const bool is_sized = column.type == SqlType::kChar || column.type == SqlType::kVarChar;
  if (is_sized ? part.prefix_length >= column.length : !IsTextOrBlob(column.type)) part.prefix_length = 0;
}

/// When an ENUM or SET becomes a string, MySQL takes the bytes that its index held of it for a prefix's
/// length.
std::uint32_t AccidentalPrefix(const ColumnDef& old) {
  const Charset* charset = Charset::Named(old.charset);
  if (old.labels.empty() || charset == nullptr) return 0;
  const bool is_set = old.type == SqlType::kSet;
  std::size_t stored = is_set ? (old.labels.size() + 7) / 8 : (old.labels.size() < 256 ? 1 : 2);
  if (stored > 4) stored = 8;

  std::size_t longest = is_set ? old.labels.size() - 1 : 0;
  for (const std::string& label : old.labels) {
    const std::size_t characters = std::ranges::count_if(label, [](char c) { return (c & 0xC0) != 0x80; });
    longest = is_set ? longest + characters : std::max(longest, characters);
  }
  const unsigned width = charset->max_bytes_per_character();
  return stored == longest * width ? 0 : stored / width;
}

/// Indexes lose the columns that were dropped, and go with their last one.
void FollowColumns(const TableDef& before, const EditedColumns& edited, ServerVersion version, Keys& keys) {
  for (KeySpec& key : keys) {
    std::vector<KeyPart> kept;
    for (KeyPart part : key.parts) {
      const ColumnDef* column = edited.Successor(part.column);
      if (const auto old = before.ColumnIndex(part.column);
          old && part.prefix_length == 0 && !version.mariadb) {
        part.prefix_length = AccidentalPrefix(before.columns[*old]);
      }
      if (column != nullptr) Bind(part, *column);
      if (column != nullptr || part.column.empty()) kept.push_back(std::move(part));
    }
    key.parts = std::move(kept);
  }
  std::erase_if(keys, [](const KeySpec& key) { return key.parts.empty(); });
}

Result<void> BindNewKey(KeySpec& key, const TableDef& table) {
  for (KeyPart& part : key.parts) {
    if (part.column.empty()) continue;
    const auto index = table.ColumnIndex(part.column);
    if (!index) return Fail(ErrorKind::kBadData, "the table was not known to have a column {}", part.column);
    Bind(part, table.columns[*index]);
  }
  if (key.kind == KeySpec::Kind::kPrimary) key.name = kPrimaryKeyName;
  return {};
}

bool Serves(const KeySpec& index, const KeySpec& implied) {
  const auto same = [](const KeyPart& a, const KeyPart& b) {
    return a.column == b.column && a.prefix_length == b.prefix_length;
  };
  return index.method != Method::kHash &&
         std::ranges::mismatch(implied.parts, index.parts, same).in1 == implied.parts.end();
}

/// Adds `key` unless it is implied and not needed, and drops an implied index that it makes needless.
void AddKey(KeySpec key, bool is_new, Keys& keys) {
  for (auto earlier = keys.begin(); earlier != keys.end(); ++earlier) {
    const bool key_implied = key.origin == Origin::kImplied;
    const bool replaces_earlier = Serves(key, *earlier);
    if (earlier->origin == Origin::kImplied && replaces_earlier) {
      keys.erase(earlier);
      break;
    }
    if (is_new && earlier->origin == Origin::kPerhapsImplied && replaces_earlier) {
      earlier->origin = Origin::kPerhapsGone;
      if (key_implied && Serves(*earlier, key)) key.origin = Origin::kPerhapsGone;
    } else if (key_implied && Serves(*earlier, key)) {
      return;
    }
  }
  keys.push_back(std::move(key));
}

/// Names the unnamed after their first column, with a number if that is taken.
Result<void> NameKeys(Keys& keys) {
  Keys named;
  for (KeySpec& key : keys) {
    const std::string base = HasExpression(key) ? "functional_index" : key.parts.front().column;
    for (int number = SameName(base, kPrimaryKeyName) ? 2 : 1; key.name.empty(); ++number) {
      const std::string name = number == 1 ? base : fmt::format("{}_{}", base, number);
      const Keys& rivals = HasExpression(key) ? keys : named;
      const auto rival = FindKey(rivals, name);
      if (rival == rivals.end()) {
        key.name = name;
      } else if (rival->origin == Origin::kPerhapsGone) {
        if (key.kind != KeySpec::Kind::kPlain)
          return Fail(ErrorKind::kBadData, "the name of its new key is not known");
        key.origin = Origin::kPerhapsGone;
      }
    }
    if (const auto rival = FindKey(named, key.name); rival != named.end()) {
      if (rival->kind != KeySpec::Kind::kPlain) {
        return Fail(ErrorKind::kBadData, "the table was known to have a key {} already", key.name);
      }
      named.erase(rival);
    }
    named.push_back(key);
  }
  keys = std::move(named);
  return {};
}

/// Whether its values are too large for any engine to index whole.
bool IsLarge(SqlType type) { return IsTextOrBlob(type) || type == SqlType::kGeometry; }

bool HasLargeValue(const KeySpec& key, const TableDef& table) {
  return std::ranges::any_of(key.parts, [&](const KeyPart& part) {
    return IsLarge(table.columns[table.ColumnIndex(part.column).value()].type);
  });
}

/// MariaDB keeps a key unique through a hidden column of hashes when its engine cannot index the values.
bool NeedsHash(const KeySpec& key, const TableDef& table) {
  std::uint64_t bytes = 0;
  for (const KeyPart& part : key.parts) {
    const ColumnDef& column = table.columns[table.ColumnIndex(part.column).value()];
    if (part.prefix_length == 0 && IsLarge(column.type)) return true;
    if (const Charset* charset = Charset::Named(column.charset)) {
      bytes += std::uint64_t{charset->max_bytes_per_character()} *
               (part.prefix_length == 0 ? column.length : part.prefix_length);
    }
  }
  return bytes > (table.engine == "myisam" ? 1000 : 3072);
}

/// Settles whether a key is stored as a hash, whatever its statement asked for.
void ChooseMethod(KeySpec& key, const TableDef& table, ServerVersion version) {
  bool hashed = false;
  if (table.engine == kMemoryEngine) {
    hashed = key.method != Method::kTree;
  } else if (version.mariadb && key.kind == KeySpec::Kind::kUnique && !HasExpression(key)) {
    hashed = key.method == Method::kHash || NeedsHash(key, table);
  }
  key.method = hashed ? Method::kHash : Method::kTree;
}

/// Puts first the key that the server would know rows by.
void SortUniqueKeys(TableDef& table) {
  const auto is_nullable = [&](const std::string& column) {
    return table.columns[table.ColumnIndex(column).value()].nullable;
  };
  std::ranges::stable_sort(table.unique_keys, {}, [&](const KeyDef& key) {
    return std::tuple(key.name != kPrimaryKeyName, std::ranges::any_of(key.columns, is_nullable),
                      key.is_prefix);
  });
}

void Store(const Keys& keys, TableDef& table) {
  for (const KeySpec& key : keys) {
    if (key.kind == KeySpec::Kind::kPlain || HasExpression(key)) {
      table.other_indexes.emplace_back(DefinitionOf<IndexDef>(key)).origin = key.origin;
      continue;
    }
    KeyDef& unique = table.unique_keys.emplace_back(DefinitionOf<KeyDef>(key));
    unique.is_prefix = HasPrefix(key) || HasLargeValue(key, table) || key.method == Method::kHash;
    if (key.kind != KeySpec::Kind::kPrimary) continue;
    for (const std::string& column : unique.columns) {
      table.columns[table.ColumnIndex(column).value()].nullable = false;
    }
  }
  SortUniqueKeys(table);
}

}  // namespace

Result<void> EditKeys(const TableDef& before, const TableChange& change, const EditedColumns& edited,
                      ServerVersion version, TableDef& after) {
  Keys existing = ExistingKeys(before);
  LEVADA_TRY(DropAndRename(change, existing));
  FollowColumns(before, edited, version, existing);

  Keys keys;
  for (KeySpec& key : existing) {
    ChooseMethod(key, after, version);
    AddKey(std::move(key), false, keys);
  }
  for (KeySpec key : change.keys) {
    LEVADA_TRY(BindNewKey(key, after));
    ChooseMethod(key, after, version);
    AddKey(std::move(key), true, keys);
  }
  LEVADA_TRY(NameKeys(keys));
  Store(keys, after);
  return {};
}

}  // namespace levada::mysql
