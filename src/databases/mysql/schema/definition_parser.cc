#include "databases/mysql/schema/definition_parser.h"

#include <utility>

#include "databases/mysql/schema/type_parser.h"

namespace levada::mysql {
namespace {

/// Steps over a DEFAULT or ON UPDATE value. Outside brackets, servers allow no operator but a sign.
void SkipValue(TokenStream& in) {
  while (in.AcceptAny({"-", "+", "@"})) {
  }
  if (in.At("CASE")) {
    std::ptrdiff_t depth = 0;
    do {
      if (in.At("CASE")) ++depth;
      if (in.At("END")) --depth;
      in.Skip();
    } while (depth > 0 && !in.AtItemEnd());
    return;
  }
  in.AcceptAny({"NEXT VALUE FOR", "PREVIOUS VALUE FOR"});
  const bool starts_with_name = in.next().IsName();
  in.Skip();
  while (in.Accept(".")) in.Take();
  if (starts_with_name && (in.At("(") || in.next().kind == Token::Kind::kBytes)) in.Skip();
  while (in.next().kind == Token::Kind::kString) in.Take();
}

Result<ReferentialAction> ParseAction(TokenStream& in) {
  if (in.Accept("CASCADE")) return ReferentialAction::kCascade;
  if (in.Accept("SET NULL")) return ReferentialAction::kSetNull;
  if (in.AcceptAny({"RESTRICT", "NO ACTION", "SET DEFAULT"})) return ReferentialAction::kNone;
  return in.Unexpected();
}

/// Reads what follows REFERENCES.
Result<void> ParseReference(TokenStream& in, ForeignKey& key) {
  key.parent.table = LEVADA_TRY(in.TakeName());
  if (in.Accept(".")) key.parent = {std::move(key.parent.table), LEVADA_TRY(in.TakeName())};
  if (in.At("(")) key.parent_columns = LEVADA_TRY(in.TakeNames());
  for (;;) {
    if (in.Accept("MATCH")) {
      in.Take();
    } else if (in.Accept("ON DELETE")) {
      key.on_delete = LEVADA_TRY(ParseAction(in));
    } else if (in.Accept("ON UPDATE")) {
      key.on_update = LEVADA_TRY(ParseAction(in));
    } else {
      return {};
    }
  }
}

void AddForeignKey(ForeignKeySpec spec, TableChange& change) {
  KeySpec index{.name = spec.key.name.empty() ? spec.index_name : spec.key.name,
                .origin = IndexDef::Origin::kImplied,
                .conditional = spec.conditional};
  for (const std::string& column : spec.key.columns) index.parts.push_back({column});
  change.keys.push_back(std::move(index));
  change.foreign_keys.push_back(std::move(spec));
}

/// Reads what follows CONSTRAINT, which may be no name.
Result<std::string> ParseConstraintName(TokenStream& in) {
  if (in.AtAny({"PRIMARY", "UNIQUE", "FOREIGN", "CHECK", "REFERENCES"})) return std::string();
  return in.TakeName();
}

/// What a column's attributes say, apart from what they put straight into its definition.
struct Attributes {
  std::optional<bool> nullable;
  bool primary = false;
  bool unique = false;
  bool generated = false;
  bool has_default = false;
  CharsetChoice charset;
  ForeignKey reference;
};

bool SkipHarmlessAttribute(TokenStream& in) {
  if (in.AcceptAny({"DEFAULT", "ON UPDATE"})) {
    SkipValue(in);
    return true;
  }
  if (in.AcceptAny({"COMMENT", "COLUMN_FORMAT COMPRESSED WITH COMPRESSION_DICTIONARY", "COLUMN_FORMAT",
                    "STORAGE", "SRID", "CHECK", "ENGINE_ATTRIBUTE", "SECONDARY_ENGINE_ATTRIBUTE"})) {
    in.Accept("=");
    in.Skip();
    return true;
  }
  if (TokenStream ahead = in; ahead.Take().IsName() && ahead.Accept("=")) {  // An engine's own, in MariaDB.
    ahead.Take();
    in = ahead;
    return true;
  }
  return in.AcceptAny({"VISIBLE", "INVISIBLE", "VIRTUAL", "STORED", "PERSISTENT", "GENERATED ALWAYS",
                       "ENFORCED", "NOT ENFORCED", "NOT SECONDARY", "COMPRESSED", "ENABLE",
                       "WITHOUT SYSTEM VERSIONING"});
}

Result<void> ParseAttribute(TokenStream& in, Attributes& attributes, TableChange& change) {
  attributes.has_default |= in.At("DEFAULT") && !in.At("DEFAULT NULL");
  if (in.AcceptAny({"NOT NULL", "AUTO_INCREMENT"})) {
    attributes.nullable = false;
  } else if (in.Accept("NULL")) {
    attributes.nullable = true;
  } else if (in.Accept("SERIAL DEFAULT VALUE")) {
    attributes.unique = true;
    attributes.nullable = false;
  } else if (in.AcceptAny({"UNIQUE KEY", "UNIQUE"})) {
    attributes.unique = true;
  } else if (in.AcceptAny({"PRIMARY KEY", "KEY"})) {
    attributes.primary = true;
  } else if (in.AcceptAny({"WITH SYSTEM VERSIONING", "AS ROW START", "AS ROW END"})) {
    change.system_versioned = true;
  } else if (in.Accept("AS")) {
    attributes.generated = true;
    in.Skip();
  } else if (in.Accept("CONSTRAINT")) {
    attributes.reference.name = LEVADA_TRY(ParseConstraintName(in));
    if (!in.At("REFERENCES")) attributes.reference.name.clear();
  } else if (in.Accept("REFERENCES")) {
    LEVADA_TRY(ParseReference(in, attributes.reference));
  } else if (!LEVADA_TRY(AcceptCharset(in, attributes.charset)) && !SkipHarmlessAttribute(in)) {
    return in.Unexpected();
  }
  return {};
}

bool IsNullable(const Attributes& attributes, SqlType type, const Dialect& dialect) {
  return attributes.nullable.value_or(type != SqlType::kTimestamp || attributes.generated ||
                                      dialect.explicit_defaults_for_timestamp);
}

void AddColumnKeys(Attributes attributes, const ColumnChange& column, ServerVersion version,
                   TableChange& change) {
  const std::string& name = column.spec.column.name;
  const auto add_key = [&](KeySpec::Kind kind) {
    change.keys.push_back({.kind = kind, .parts = {{name}}, .conditional = column.conditional});
  };
  // Older servers read REFERENCES in a column's definition and do nothing about it.
  if (!attributes.reference.parent.table.empty() && version.number >= (version.mariadb ? 100500 : 90000)) {
    attributes.reference.columns = {name};
    AddForeignKey({.key = std::move(attributes.reference), .conditional = column.conditional}, change);
  }
  if (attributes.primary) add_key(KeySpec::Kind::kPrimary);
  if (attributes.unique && !(attributes.primary && version.mariadb)) add_key(KeySpec::Kind::kUnique);
}

Result<void> ParseForeignKey(TokenStream& in, std::string name, TableChange& change) {
  ForeignKeySpec spec{.key = {.name = std::move(name)}, .conditional = in.Accept("IF NOT EXISTS")};
  if (!in.At("(")) spec.index_name = LEVADA_TRY(in.TakeName());
  LEVADA_TRY(in.Expect("("));
  do {
    spec.key.columns.push_back(LEVADA_TRY(in.TakeName()));
    in.SkipToItemEnd();
  } while (in.Accept(","));
  LEVADA_TRY(in.Expect(") REFERENCES"));
  LEVADA_TRY(ParseReference(in, spec.key));
  AddForeignKey(std::move(spec), change);
  return {};
}

std::optional<KeySpec::Kind> AcceptKeyKind(TokenStream& in) {
  if (in.Accept("PRIMARY KEY")) return KeySpec::Kind::kPrimary;
  if (in.AcceptAny({"UNIQUE KEY", "UNIQUE INDEX", "UNIQUE"})) return KeySpec::Kind::kUnique;
  const bool special = in.AcceptAny({"FULLTEXT", "SPATIAL"}) ||
                       (in.AtAny({"VECTOR KEY", "VECTOR INDEX", "VECTOR ("}) && in.Accept("VECTOR"));
  if (in.AcceptAny({"KEY", "INDEX"}) || special) return KeySpec::Kind::kPlain;
  return std::nullopt;
}

}  // namespace

Result<std::string> ParseColumnName(TokenStream& in) {
  std::string name = LEVADA_TRY(in.TakeName());
  while (in.Accept(".")) name = LEVADA_TRY(in.TakeName());
  if (name.empty()) return Fail(ErrorKind::kBadData, "a column has no name");
  return name;
}

Result<void> ParseColumn(TokenStream& in, ColumnChange column, TableChange& change) {
  std::string name = LEVADA_TRY(ParseColumnName(in));
  Attributes attributes;
  if (in.Accept("SERIAL")) {
    column.spec.column = {.type = SqlType::kBigInt, .is_unsigned = true};
    SettleDisplayWidth(column.spec.column, in.dialect().version);
    attributes = {.nullable = false, .unique = true};
  } else {
    column.spec = LEVADA_TRY(ParseType(in));
  }
  ColumnDef& definition = column.spec.column;
  definition.name = std::move(name);
  attributes.charset.name = definition.charset;

  while (!in.AtItemEnd() && !in.AtAny({"PARTITION BY", "REMOVE PARTITIONING"})) {
    if (in.Accept("FIRST")) {
      column.first = true;
    } else if (in.Accept("AFTER")) {
      column.after = LEVADA_TRY(in.TakeName());
    } else {
      LEVADA_TRY(ParseAttribute(in, attributes, change));
    }
  }
  if (HasCharset(definition.type)) definition.charset = attributes.charset.name;
  definition.nullable = IsNullable(attributes, definition.type, in.dialect());
  column.has_default = attributes.has_default;
  column.is_generated = attributes.generated;
  AddColumnKeys(std::move(attributes), column, in.dialect().version, change);
  change.columns.push_back(std::move(column));
  return {};
}

Result<bool> AcceptConstraint(TokenStream& in, TableChange& change) {
  std::string name;
  const bool is_constraint = in.Accept("CONSTRAINT");
  if (is_constraint) {
    in.Accept("IF NOT EXISTS");
    name = LEVADA_TRY(ParseConstraintName(in));
  }
  if (in.Accept("FOREIGN KEY")) {
    LEVADA_TRY(ParseForeignKey(in, std::move(name), change));
    return true;
  }
  change.has_period |= in.AtAny({"PERIOD FOR", "PERIOD IF"}) && !in.At("PERIOD FOR SYSTEM_TIME");
  if (in.AcceptAny({"CHECK", "PERIOD FOR", "PERIOD IF"})) {
    in.SkipToItemEnd();
    return true;
  }

  const auto kind = AcceptKeyKind(in);
  if (!kind) {
    if (is_constraint) return in.Unexpected();
    return false;
  }
  KeySpec key{.kind = *kind, .name = std::move(name), .conditional = in.Accept("IF NOT EXISTS")};
  if (!in.AtAny({"(", "USING"})) key.name = LEVADA_TRY(ParseColumnName(in));
  AcceptKeyMethod(in, key);
  LEVADA_TRY(ParseKeyParts(in, key));
  change.keys.push_back(std::move(key));
  return true;
}

bool AcceptKeyMethod(TokenStream& in, KeySpec& key) {
  if (!in.AcceptAny({"USING", "TYPE"})) return false;
  key.method = in.Take().Is("HASH") ? KeySpec::Method::kHash : KeySpec::Method::kTree;
  return true;
}

Result<void> ParseKeyParts(TokenStream& in, KeySpec& key) {
  LEVADA_TRY(in.Expect("("));
  do {
    KeyPart& part = key.parts.emplace_back();
    if (in.At("(")) {
      in.Skip();
    } else {
      part.column = LEVADA_TRY(ParseColumnName(in));
    }
    if (in.Accept("(")) {
      part.prefix_length = LEVADA_TRY(in.TakeNumber());
      LEVADA_TRY(in.Expect(")"));
    }
    in.AcceptAny({"ASC", "DESC", "WITHOUT OVERLAPS"});
  } while (in.Accept(","));
  LEVADA_TRY(in.Expect(")"));

  while (!in.AtItemEnd()) {
    if (!AcceptKeyMethod(in, key)) in.Skip();
  }
  return {};
}

}  // namespace levada::mysql
