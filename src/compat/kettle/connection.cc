#include "compat/kettle/connection.h"

#include <re2/re2.h>

#include <map>

#include "base/percent_text.h"
#include "base/strings.h"
#include "compat/kettle/password.h"
#include "config/url.h"
#include "config/yaml.h"

namespace levada::compat::kettle {
namespace {

namespace fs = std::filesystem;

/// A connection as it was saved, with its variables.
struct Saved {
  Place place;
  std::string type, host, port, database, user, password, url;
  bool is_native = true;
  std::map<std::string, std::string> attributes;
};

/// A driver's options, by their names in lower case.
using DriverOptions = std::map<std::string, std::string>;

Saved FromKettle(Element connection) {
  Saved saved{.place = connection.place(),
              .type = connection["type"].text(),
              .host = connection["server"].text(),
              .port = connection["port"].text(),
              .database = connection["database"].text(),
              .user = connection["username"].text(),
              .password = connection["password"].text(),
              .is_native = !connection["access"] || connection["access"].text() == "Native"};
  for (const Element attribute : connection["attributes"].All("attribute")) {
    saved.attributes[attribute["code"].text()] = attribute["attribute"].text();
  }
  if (saved.type == "GENERIC") saved.url = saved.attributes["CUSTOM_URL"];
  return saved;
}

Result<Saved> FromHop(const std::string& path) {
  Problems problems;
  const std::vector<Setting> documents = ReadYamlFile(path, problems, Dollars::kPlain);
  if (!problems.empty()) return problems.errors().front();
  const std::vector<Element> kinds =
      (documents.empty() ? Element() : Element(documents[0]))["rdbms"].children();
  if (kinds.size() != 1) return Fail(ErrorKind::kConfig, "{} is not a connection of Hop's", path);
  const Element connection = kinds.front();
  Saved saved{.place = connection.place(),
              .type = connection.name(),
              .host = connection["hostname"].text(),
              .port = connection["port"].text(),
              .database = connection["databaseName"].text(),
              .user = connection["username"].text(),
              .password = connection["password"].text(),
              .url = connection["manualUrl"].text(),
              .is_native = !connection["sshTunnelEnabled"].is_on()};
  for (const Element attribute : connection["attributes"].children()) {
    saved.attributes[attribute.name()] = attribute.text();
  }
  return saved;
}

std::optional<Saved> FindAmong(Element parent, const std::string& name) {
  for (const Element connection : parent.All("connection")) {
    if (EqualsIgnoringCase(connection["name"].text(), name)) return FromKettle(connection);
  }
  return std::nullopt;
}

Result<Saved> FindSaved(const std::string& name, Element root, const std::string& path,
                        const Variables& variables) {
  std::error_code unreadable;
  if (root.name() == "pipeline") {
    const std::string folders = LEVADA_TRY(
        variables.Expand(variables.Find("HOP_METADATA_FOLDER").value_or("${PROJECT_HOME}/metadata")));
    for (const std::string_view folder : SplitList(folders, ',')) {
      const fs::path file = fs::path(folder) / "rdbms" / (name + ".json");
      if (fs::exists(file, unreadable)) return FromHop(file);
    }
    if (auto inline_one = FindAmong(root, name)) return *inline_one;
    return Fail(ErrorKind::kConfig, "{} has no rdbms/{}.json", folders, name)
        .Hint("name the project's metadata with --param HOP_METADATA_FOLDER=FOLDER");
  }
  // As in Kettle, a shared connection wins over the copy that was saved with the file.
  std::string shared = LEVADA_TRY(variables.Expand(root["info"]["shared_objects_file"]));
  if (shared.empty()) shared = variables.Find("KETTLE_SHARED_OBJECTS").value_or(KettleHome() / "shared.xml");
  if (fs::exists(shared, unreadable)) {
    const Setting objects = LEVADA_TRY(ReadXml(shared).While("reading {}", shared));
    if (auto found = FindAmong(Element(objects), name)) return *found;
  }
  if (auto found = FindAmong(root, name)) return *found;
  return Fail(ErrorKind::kConfig, "it is neither in {} nor in {}", path, shared);
}

Result<std::string> SchemeOf(std::string_view type) {
  const std::string lower = AsciiLower(type);
  if (lower == "mysql" || lower == "mariadb") return std::string("mysql");
  if (lower == "postgresql") return std::string("postgres");
  if (lower == "sqlite") return std::string("sqlite");
  return Fail(ErrorKind::kConfig, "it is to {}, and levada reaches MySQL, MariaDB, PostgreSQL and SQLite",
              type);
}

/// Puts the parts of a JDBC URL in the places of those that have boxes of their own.
Result<void> Unpack(Saved& saved, DriverOptions& options) {
  if (!saved.url.starts_with("jdbc:")) return Fail(ErrorKind::kConfig, "its URL does not start with jdbc:");
  const Url url = LEVADA_TRY(Url::Parse(std::string_view(saved.url).substr(5)));
  if (url.hosts.size() > 1) return Fail(ErrorKind::kConfig, "its URL has several hosts");
  saved.type = url.scheme;
  saved.database = url.path.substr(url.has_authority && !url.path.empty() ? 1 : 0);
  for (const Url::Host& host : url.hosts) {
    saved.host = host.name;
    saved.port = host.port ? std::to_string(*host.port) : "";
  }
  for (const auto& [key, value] : url.query) options[AsciiLower(key)] = value;
  return {};
}

/// Never asks for less protection than the driver did.
Result<std::string> TlsOf(DriverOptions& options, bool is_postgres) {
  static const std::map<std::string, std::string> kModes{{"disable", "off"},
                                                         {"disabled", "off"},
                                                         {"allow", ""},
                                                         {"prefer", ""},
                                                         {"preferred", ""},
                                                         {"require", "on"},
                                                         {"required", "on"},
                                                         {"trust", "on"},
                                                         {"verify-ca", "verify-ca"},
                                                         {"verify_ca", "verify-ca"},
                                                         {"verify-full", "verify"},
                                                         {"verify_identity", "verify"}};
  if (const std::string mode = AsciiLower(options["sslmode"]); !mode.empty()) {
    if (!kModes.contains(mode)) return Fail(ErrorKind::kConfig, "its sslMode is not one that levada knows");
    return kModes.at(mode);
  }
  const auto is_on = [&](const char* key) { return EqualsIgnoringCase(options[key], "true"); };
  if (is_postgres) return std::string(is_on("ssl") ? "verify" : "");
  if (is_on("verifyservercertificate")) return std::string("verify-ca");
  return std::string(is_on("requiressl") || is_on("usessl") ? "on" : "");
}

Result<Connection> Interpret(Saved saved, const Variables& variables) {
  for (std::string* text :
       {&saved.host, &saved.port, &saved.database, &saved.user, &saved.password, &saved.url}) {
    *text = LEVADA_TRY(variables.Expand(*text));
  }
  DriverOptions options;
  const std::string option_prefix = "EXTRA_OPTION_" + saved.type + ".";
  for (auto& [code, value] : saved.attributes) {
    value = LEVADA_TRY(variables.Expand(value));
    if (code.starts_with(option_prefix)) options[AsciiLower(code.substr(option_prefix.size()))] = value;
  }
  if (!saved.is_native || saved.attributes["IS_CLUSTERED"] == "Y") {
    return Fail(ErrorKind::kConfig, "it goes through JNDI, ODBC, a tunnel or a cluster")
        .Hint("give it a host, a port and a database");
  }
  static const RE2 kHarmless(R"((?i)\s*(set\s+names\s+'?utf8\w*'?\s*;?\s*)?)");
  if (!RE2::FullMatch(saved.attributes["SQL_CONNECT"], kHarmless) || options.contains("sessionvariables")) {
    return Fail(ErrorKind::kConfig, "it runs SQL on connecting, which could change the result");
  }
  if (!saved.url.empty()) LEVADA_TRY(Unpack(saved, options));

  const std::string seed = variables.Find("KETTLE_TWO_WAY_PASSWORD_ENCODER_SEED")
                               .or_else([&] { return variables.Find("HOP_TWO_WAY_PASSWORD_ENCODER_SEED"); })
                               .value_or(std::string(kUsualSeed));
  Connection connection{.place = saved.place,
                        .scheme = LEVADA_TRY(SchemeOf(saved.type)),
                        .database = saved.database,
                        .preferred_schema = saved.attributes["PREFERRED_SCHEMA_NAME"],
                        .quotes_names = saved.attributes["QUOTE_ALL_FIELDS"] == "Y"};
  if (connection.scheme == "sqlite") return connection;

  const bool is_postgres = connection.scheme == "postgres";
  if (saved.port.empty() || saved.port == "-1") saved.port = is_postgres ? "5432" : "3306";
  if (saved.host.empty()) return Fail(ErrorKind::kConfig, "it has no host");
  if (saved.host.contains(':') && !saved.host.starts_with('[')) saved.host = "[" + saved.host + "]";
  connection.host = saved.host + ":" + saved.port;
  connection.user = saved.user.empty() ? options["user"] : saved.user;
  connection.password = LEVADA_TRY(RevealPassword(saved.password, seed));
  if (connection.password.empty()) connection.password = options["password"];
  connection.tls = LEVADA_TRY(TlsOf(options, is_postgres));
  connection.tls_ca = options[is_postgres ? "sslrootcert" : "serversslcert"];
  if (is_postgres)
    connection.home_schema = options["currentschema"].empty() ? "public" : options["currentschema"];
  return connection;
}

std::string EscapeForUrl(std::string_view path) { return PercentEncoded(path, "?@"); }

}  // namespace

std::string Connection::Fold(std::string_view name, bool is_quoted) const {
  return scheme == "postgres" && !is_quoted ? AsciiLower(name) : std::string(name);
}

Table Connection::Locate(const std::string& schema, std::string name) const {
  if (scheme == "sqlite") return {"sqlite:" + EscapeForUrl(database), "", std::move(name)};
  if (scheme == "mysql") return {"mysql://" + host, schema.empty() ? database : schema, std::move(name)};
  return {fmt::format("postgres://{}/{}", host, EscapeForUrl(database)),
          schema.empty() ? home_schema : schema, std::move(name)};
}

Table Connection::LocateAsStep(std::string_view schema, std::string_view name) const {
  const auto fold = [&](std::string_view part) {
    if (part.size() > 2 && (part.front() == '"' || part.front() == '`') && part.back() == part.front()) {
      return std::string(part.substr(1, part.size() - 2));
    }
    // Kettle quotes a name that has such a character.
    return Fold(part, quotes_names || part.find_first_of(" /-+,*(){}[]%@?") != std::string_view::npos);
  };
  if (const std::size_t dot = name.find('.'); schema.empty() && dot != std::string_view::npos) {
    return Locate(fold(name.substr(0, dot)), fold(name.substr(dot + 1)));
  }
  return Locate(fold(schema.empty() ? std::string_view(preferred_schema) : schema), fold(name));
}

std::vector<Setting> Connection::Endpoint(const std::string& schema) const {
  const Table table = Locate(schema, "");
  std::vector<Setting> members{
      {"url", scheme == "mysql" ? table.server + "/" + EscapeForUrl(table.schema) : table.server, place}};
  const auto add = [&](const char* key, const std::string& value) {
    if (!value.empty()) members.push_back({key, value, place});
  };
  add("user", user);
  add("password", password);
  add("tls", tls == "verify" ? "on" : tls);
  add("tls_ca", tls_ca);
  if (scheme == "postgres" && table.schema != "public") add("schema", table.schema);
  return members;
}

Result<Connection> FindConnection(const std::string& name, Element root, const std::string& path,
                                  const Variables& variables) {
  if (name.empty()) return Fail(ErrorKind::kConfig, "it has no connection");
  const Saved saved = LEVADA_TRY(FindSaved(name, root, path, variables).While("connection '{}'", name));
  return Interpret(saved, variables).While("connection '{}'", name);
}

}  // namespace levada::compat::kettle
