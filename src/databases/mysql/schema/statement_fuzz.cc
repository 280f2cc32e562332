// The input is three bytes of session settings, and then statements with a zero byte between them. It is also
// read as a script, and as a stored catalog.

#include <fmt/format.h>
#include <simdutf.h>
#include <xxhash.h>

#include <array>
#include <ranges>

#include "base/byte_reader.h"
#include "databases/mysql/schema/statement.h"

namespace levada::mysql {
namespace {

Statement ReadSession(ByteReader& in) {
  constexpr auto kVersions =
      std::to_array<ServerVersion>({{false, 50720}, {false, 80402}, {false, 90600}, {true, 101106}});
  const unsigned flags = in.U8();
  const std::uint64_t modes = in.U8();
  return {.database = "d",
          .version = kVersions.at(flags % kVersions.size()),
          .sql_mode = (modes & 0x05) | ((modes & 0xB0) << 5) | ((modes & 0x08) << 17),
          .client_collation = in.U8(),
          .server_collation = flags & 8,
          .has_xid = (flags & 16) != 0,
          .foreign_key_checks = (flags & 32) == 0,
          .failed = flags == 0xFF};
}

/// Every known table has a schema, and the catalog survives being stored.
void CheckUsable(const Catalog& catalog) {
  for (const TableName& name : catalog.TableNames()) {
    if (const TableDefPtr table = catalog.Find(name)) MakeSchema(*table);
  }
  const std::string stored = catalog.Serialize();
  const auto restored = Catalog::Deserialize(stored);
  LEVADA_CHECK(restored && restored->Serialize() == stored);
}

void Fuzz(std::string_view input) {
  ByteReader in(input);
  Statement statement = ReadSession(in);
  Catalog catalog(input.size() % 2 == 0);
  for (const auto sql : std::views::split(in.rest(), '\0')) {
    statement.sql = std::string_view(sql);
    const StatementEffects effects = ApplyStatement(statement, catalog);
    LEVADA_CHECK(simdutf::validate_utf8(effects.text.data(), effects.text.size()));
  }
  CheckUsable(catalog);

  if (Catalog declared; ApplyScript(in.rest(), statement.version, declared)) CheckUsable(declared);

  // Without a true checksum nothing would reach the parser.
  const auto sealed =
      fmt::format("{}{{\"checksum\":\"{:016x}\"}}\n", input, XXH3_64bits(input.data(), input.size()));
  if (const auto restored = Catalog::Deserialize(sealed)) CheckUsable(*restored);
}

}  // namespace
}  // namespace levada::mysql

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  levada::mysql::Fuzz({data, size});
  return 0;
}
