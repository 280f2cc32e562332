#pragma once

#include <compare>
#include <string>
#include <string_view>
#include <vector>

#include "compat/kettle/element.h"
#include "compat/kettle/variables.h"

namespace levada::compat::kettle {

/// A table, spelled so that two connections that reach it give the same.
struct Table {
  std::string server;  ///< A URL, which for PostgreSQL and SQLite has the database.
  std::string schema;  ///< MySQL's database; empty for SQLite.
  std::string name;

  auto operator<=>(const Table&) const = default;
};

struct Connection {
  /// What the database makes of a name in SQL.
  [[nodiscard]] std::string Fold(std::string_view name, bool is_quoted) const;

  /// An empty `schema` is the connection's own.
  [[nodiscard]] Table Locate(const std::string& schema, std::string name) const;

  /// The table of a step that names it in two boxes.
  [[nodiscard]] Table LocateAsStep(std::string_view schema, std::string_view name) const;

  /// The members of a source or sink whose tables are in `schema`.
  [[nodiscard]] std::vector<Setting> Endpoint(const std::string& schema) const;

  Place place;
  std::string scheme;  ///< mysql, postgres or sqlite.
  std::string host;    ///< With its port.
  std::string database;
  std::string user;
  std::string password;
  std::string tls;  ///< A value of the option, or "verify" for a check of the host's name as well.
  std::string tls_ca;
  std::string home_schema;       ///< Of PostgreSQL, for a name that has none.
  std::string preferred_schema;  ///< For a step whose box is empty.
  bool quotes_names = false;
};

/// Looks for `name` in Kettle's shared.xml, in the file at `path`, whose root is `root`, and in Hop's
/// metadata.
Result<Connection> FindConnection(const std::string& name, Element root, const std::string& path,
                                  const Variables& variables);

}  // namespace levada::compat::kettle
