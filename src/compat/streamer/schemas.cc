#include "compat/streamer/schemas.h"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "compat/streamer/jdbc.h"
#include "compat/streamer/paths.h"

namespace levada::compat::streamer {
namespace {

/// A schema's URL carries its own options, all but the one that is secret.
Options InUrl(std::string url, const Options& options, std::string_view secret, const Place& place) {
  Options schema;
  for (const Setting& option : options.list) {
    if (option.key == secret) {
      schema.Copy("schema_password", &option);
    } else if (option.key != "session_token") {
      url += fmt::format("{}{}={}", url.contains('?') ? '&' : '?', option.key, Escaped(option.text, "&@"));
    }
  }
  schema.list.insert(schema.list.begin(), {"schema", std::move(url), place});
  return schema;
}

Options FromFile(Job& job, const Setting* file) {
  const std::optional<std::string> path = job.PathIn(file);
  if (!path) return {};
  Options store;
  job.AddStoreOptions(*path, store);
  // Temporary credentials hold two secrets, so they come from the environment.
  if (std::ranges::contains(store.list, "session_token", &Setting::key)) {
    std::erase_if(store.list, [](const Setting& option) { return option.key.ends_with("_key"); });
  }
  return InUrl(*path, store, "secret_key", file->place);
}

/// `side` is "source" or "target". With no URL, several tables share a base and add their topics.
Options FromRegistry(Job& job, std::string_view url_key, std::string_view side) {
  Setting url;
  if (const Setting* whole = job.Take({url_key})) {
    url = *whole;
  } else if (const Setting* base = job.Take({".schemaprovider.registry.baseUrl"})) {
    const Setting* topic = job.Require({".source.kafka.topic"});
    const Setting* suffix = job.Take(
        {".schemaprovider.registry.urlSuffix", fmt::format(".schemaprovider.registry.{}UrlSuffix", side)});
    if (topic != nullptr && suffix != nullptr)
      url = {base->key, base->text + topic->text + suffix->text, base->place};
  }
  if (url.text.empty() && side == "source") job.Require({url_key});
  if (url.text.empty() || url.text == "null") return {};
  Options options;
  std::string bare = TakeRegistryLogin(url, options);
  options.list.insert(options.list.begin(), {"schema", std::move(bare), url.place});
  return options;
}

Options FromJdbc(Job& job) {
  const auto key = [](std::string_view name) {
    return fmt::format(".schemaprovider.source.schema.jdbc.{}", name);
  };
  const Setting* url = job.Require({key("connection.url")});
  const Setting* table = job.Require({key("dbtable")});
  const Setting* user = job.Take({key("username")});
  const Setting* password = job.Take({key("password")});
  if (url == nullptr || table == nullptr) return {};
  Jdbc jdbc = TranslateJdbcUrl(*url, user, password, job.findings);
  jdbc.options.Copy("table", table);
  return InUrl(jdbc.url, jdbc.options, "password", url->place);
}

Options FromHive(Job& job, std::string_view side) {
  const auto key = [&](std::string_view name) {
    return fmt::format(".schemaprovider.{}.schema.hive.{}", side, name);
  };
  const Setting* table = side == "source" ? job.Require({key("table")}) : job.Take({key("table")});
  const Setting* database = job.Take({key("database")});
  if (table == nullptr) return {};
  const Setting* metastore = job.Take({"spark.hadoop.hive.metastore.uris", "hive.metastore.uris",
                                       "hoodie.datasource.hive_sync.metastore.uris"});
  if (metastore == nullptr) {
    job.findings.Refuse(*table, "nothing says where the metastore is",
                        "set HIVE_CONF_DIR, or add --hoodie-conf hive.metastore.uris=thrift://HOST:9083");
    return {};
  }
  Options options;
  options.Add("schema",
              fmt::format("{}/{}/{}", metastore->text.substr(0, metastore->text.find(',')),
                          database == nullptr ? "default" : database->text, table->text),
              table->place);
  return options;
}

}  // namespace

std::string TakeRegistryLogin(const Setting& url, Options& options) {
  static const RE2 kLogin(R"((?s)(\w+://)([^:@/]*):?(.*)@([^@]*))");
  std::string scheme;
  std::string user;
  std::string password;
  std::string rest;
  if (!RE2::FullMatch(url.text, kLogin, &scheme, &user, &password, &rest)) return url.text;
  if (!std::ranges::contains(options.list, "registry_user", &Setting::key)) {
    options.Add("registry_user", user, url.place);
    options.Add("registry_password", password, url.place);
  }
  return scheme + rest;
}

Schemas TranslateSchemas(Job& job) {
  const Setting* provider = job.flags.Take("--schemaprovider-class");
  if (provider == nullptr) return {};
  const std::string_view name = ShortName(provider->text);
  if (name == "FilebasedSchemaProvider") {
    return {FromFile(job, job.Require({".schemaprovider.source.schema.file"})),
            FromFile(job, job.Take({".schemaprovider.target.schema.file"}))};
  }
  if (name == "SchemaRegistryProvider" || name == "NullTargetSchemaRegistryProvider") {
    Schemas schemas{FromRegistry(job, ".schemaprovider.registry.url", "source")};
    if (name == "SchemaRegistryProvider") {
      schemas.target = FromRegistry(job, ".schemaprovider.registry.targetUrl", "target");
    }
    return schemas;
  }
  if (name == "JdbcbasedSchemaProvider") return {FromJdbc(job)};
  if (name == "HiveSchemaProvider") return {FromHive(job, "source"), FromHive(job, "target")};
  if (name != "RowBasedSchemaProvider") {
    job.findings.Refuse(*provider, fmt::format("levada has no schema provider {}", name),
                        "it has FilebasedSchemaProvider, SchemaRegistryProvider, JdbcbasedSchemaProvider and "
                        "HiveSchemaProvider");
  }
  return {};
}

}  // namespace levada::compat::streamer
