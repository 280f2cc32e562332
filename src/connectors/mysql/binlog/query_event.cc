#include "connectors/mysql/binlog/query_event.h"

#include "connectors/mysql/binlog/payload.h"

namespace levada::mysql {
namespace {

constexpr std::size_t kFixedPartSize = 13;

/// The session settings that may precede the last one that we need.
enum class Setting : std::uint8_t {
  kFlags = 0,
  kSqlMode = 1,
  kAutoIncrement = 3,
  kCharsets = 4,
  kTimeZone = 5,
  kCatalog = 6,
  kLocale = 7,
  kDatabaseCharset = 8,
  kTablesForUpdate = 9,
  kDataWritten = 10,
  kInvoker = 11,
  kUpdatedDatabases = 12,
  kMicroseconds = 13,
  kExplicitDefaultsForTimestamp = 16,
  kDdlXid = 17,
};

void SkipDatabaseNames(ByteReader& in) {
  constexpr std::uint8_t kTooManyToList = 254;
  const std::uint8_t count = in.U8();
  for (int i = 0; i < count && count != kTooManyToList; ++i) in.Skip(in.rest().find('\0') + 1);
}

void TakeFlags(std::uint32_t flags, Statement& statement) {
  constexpr std::uint32_t kNoForeignKeyChecks = 1U << 26;
  constexpr std::uint32_t kMariaDbExplicitDefaults = 1U << 24;
  constexpr int kFirstMariaDbWithThatFlag = 101001;
  statement.foreign_key_checks = (flags & kNoForeignKeyChecks) == 0;
  if (statement.version.mariadb && statement.version.number >= kFirstMariaDbWithThatFlag) {
    statement.explicit_defaults_for_timestamp = (flags & kMariaDbExplicitDefaults) != 0;
  }
}

/// Returns false at a setting of unknown length, which hides the rest. Servers append new ones last.
bool ReadSetting(ByteReader& in, Statement& statement) {
  switch (Setting{in.U8()}) {
    case Setting::kFlags:
      TakeFlags(in.U32(), statement);
      return true;
    case Setting::kSqlMode:
      statement.sql_mode = in.U64();
      return true;
    case Setting::kCharsets:
      statement.client_collation = in.U16();
      statement.connection_collation = in.U16();
      statement.server_collation = in.U16();
      return true;
    case Setting::kExplicitDefaultsForTimestamp:
      statement.explicit_defaults_for_timestamp = in.U8() != 0;
      return true;
    case Setting::kDdlXid:
      statement.has_xid = true;
      [[fallthrough]];
    case Setting::kTablesForUpdate:
      in.Skip(8);
      return true;
    case Setting::kAutoIncrement:
    case Setting::kDataWritten:
      in.Skip(4);
      return true;
    case Setting::kMicroseconds:
      in.Skip(3);
      return true;
    case Setting::kLocale:
    case Setting::kDatabaseCharset:
      in.Skip(2);
      return true;
    case Setting::kInvoker:
      in.Skip(in.U8());
      [[fallthrough]];
    case Setting::kTimeZone:
    case Setting::kCatalog:
      in.Skip(in.U8());
      return true;
    case Setting::kUpdatedDatabases:
      SkipDatabaseNames(in);
      return true;
  }
  return false;
}

}  // namespace

Result<QueryEvent> QueryEvent::Parse(std::string_view body) {
  ByteReader in(body);
  QueryEvent query{.thread_id = in.U32()};
  in.Skip(4);  // How long it ran.
  const std::uint8_t database_size = in.U8();
  query.failed = in.U16() != 0;
  query.settings = in.Bytes(in.U16());
  query.database = in.Bytes(database_size);
  in.Skip(1);
  query.sql = in.rest();
  if (!in.ok()) return Fail(ErrorKind::kBadData, "a query event is cut short");
  return query;
}

Statement QueryEvent::ToStatement(ServerVersion version) const {
  Statement statement{.sql = sql, .database = database, .version = version};
  statement.session = thread_id;
  statement.failed = failed;
  for (ByteReader in(settings); !in.empty() && ReadSetting(in, statement);) {
  }
  return statement;
}

Result<std::string_view> PlainQueryBody(const Event& event, ByteBuffer& scratch) {
  if (event.type == EventType::kQuery) return event.body;
  scratch.Truncate(0);
  if (event.type == EventType::kCompressedQuery) {
    const QueryEvent query = LEVADA_TRY(QueryEvent::Parse(event.body));
    scratch.Append(event.body.substr(0, event.body.size() - query.sql.size()));
    LEVADA_TRY(InflateMariaDbEvent(query.sql, scratch));
  } else {
    constexpr std::size_t kLoadFieldsSize = 13;
    ByteReader in(event.body);
    scratch.Append(in.Bytes(kFixedPartSize));
    in.Skip(kLoadFieldsSize);
    scratch.Append(in.rest());
  }
  return scratch.view();
}

}  // namespace levada::mysql
