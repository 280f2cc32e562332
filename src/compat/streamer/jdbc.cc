#include "compat/streamer/jdbc.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/percent_text.h"
#include "base/strings.h"
#include "compat/streamer/paths.h"
#include "compat/streamer/sources.h"
#include "config/spelling.h"

namespace levada::compat::streamer {
namespace {

/// A parameter of a driver's and its value, in lower case, and the option `tls` that says the same.
constexpr auto kTlsModes = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"usessl=false", "off"},
    {"usessl=true", "on"},
    {"ssl=false", "off"},
    {"ssl=true", "on"},
    {"sslmode=disable", "off"},
    {"sslmode=disabled", "off"},
    {"sslmode=allow", "auto"},
    {"sslmode=prefer", "auto"},
    {"sslmode=preferred", "auto"},
    {"sslmode=require", "on"},
    {"sslmode=required", "on"},
    {"sslmode=verify-ca", "verify-ca"},
    {"sslmode=verify_ca", "verify-ca"},
});

void Put(Options& options, std::string key, std::string text, const Place& place) {
  std::erase_if(options.list, [&](const Setting& option) { return option.key == key; });
  options.Add(std::move(key), std::move(text), place);
}

/// Translates what follows the `?` of `url`. The user's name goes to `user`.
void TranslateParameters(const Setting& url, std::string_view query, std::string& user, Options& options,
                         Findings& findings) {
  bool verifies = false;
  for (const std::string_view parameter : SplitList(query, '&')) {
    const std::string name = AsciiLower(LeadingName(parameter));
    const std::string value = PercentDecoded(parameter.substr(std::min(name.size() + 1, parameter.size())));
    const std::string said = AsciiLower(parameter);
    if (const auto* mode = std::ranges::find(kTlsModes, said, [](const auto& it) { return it.first; });
        mode != kTlsModes.end()) {
      Put(options, "tls", std::string(mode->second), url.place);
      verifies |= mode->second == "verify-ca";
    } else if (name == "sslmode" || said == "verifyservercertificate=true") {
      verifies = true;
    } else if (name == "user") {
      user = value;
    } else if (name == "password" || name == "currentschema" || name == "sslrootcert") {
      Put(options, name == "password" ? name : (name == "sslrootcert" ? "tls_ca" : "schema"), value,
          url.place);
    } else {
      findings.needless.insert(fmt::format("{} in {}", LeadingName(parameter), url.key));
    }
  }
  if (verifies && !std::ranges::contains(options.list, "tls_ca", &Setting::key)) {
    findings.Refuse(url, "it has the server verified, and levada reads no Java key store",
                    "add sslrootcert=FILE to it, with the authority's certificate in PEM");
  }
}

}  // namespace

Jdbc TranslateJdbcUrl(const Setting& url, const Setting* user, const Setting* password, Findings& findings) {
  static const RE2 kFile(R"(jdbc:sqlite:(?:file:(?://)?)?([^?]+)(?:\?.*)?)");
  static const RE2 kServer(
      R"(jdbc:(mysql|mariadb|postgresql)://([\w.-]+(?::\d+)?|\[[\w:]+\](?::\d+)?)(/[^?@]*)?(?:\?(.*))?)");
  Jdbc jdbc;
  std::string engine;
  std::string host;
  std::string path;
  std::string query;
  if (RE2::FullMatch(url.text, kFile, &path)) return {"sqlite:" + Escaped(path)};
  if (!RE2::FullMatch(url.text, kServer, &engine, &host, &path, &query)) {
    findings.Refuse(url, "levada cannot reach this database",
                    "it reads jdbc:mysql://HOST/DB, jdbc:mariadb://HOST/DB, jdbc:postgresql://HOST/DB and "
                    "jdbc:sqlite:PATH");
    return jdbc;
  }
  std::string name = user == nullptr ? "" : user->text;
  jdbc.options.Copy("password", password);
  TranslateParameters(url, query, name, jdbc.options, findings);
  jdbc.url = fmt::format("{}://{}{}{}{}", engine == "postgresql" ? "postgres" : "mysql",
                         Escaped(name, "@:/?"), name.empty() ? "" : "@", host, path == "/" ? "" : path);
  return jdbc;
}

TranslatedSource TranslateJdbc(Job& job, const SourceRequest& request) {
  job.Use(".jdbc.extra.options.");
  TranslatedSource source;
  Options& options = source.options;
  const Setting* url = job.Require({".jdbc.url"});
  const Setting* user = job.Take({".jdbc.user"});
  const Setting* password = job.Take({".jdbc.password"});
  const Setting* password_file = job.Take({".jdbc.password.file"});
  if (url != nullptr) {
    Jdbc jdbc = TranslateJdbcUrl(*url, user, password, job.findings);
    options.Add("url", jdbc.url, url->place);
    options.list.append_range(jdbc.options.list);
    if (password == nullptr && !jdbc.url.starts_with("sqlite:")) {
      job.AddFile(password_file, "password_file", "password", options);
    }
  }
  for (const char* name :
       {"fetchsize", "fetchSize", "numPartitions", "partitionColumn", "lowerBound", "upperBound",
        "queryTimeout", "pushDownPredicate", "isolationLevel", "batchsize"}) {
    job.props.Ignore({job.Key({fmt::format(".jdbc.extra.options.{}", name)})});
  }

  // The name is SQL to HoodieStreamer, and may be a query in brackets.
  if (const Setting* table = job.Require({".jdbc.table.name"})) {
    if (RE2::FullMatch(table->text, R"([a-z0-9_]+(\.[a-z0-9_]+)?)")) {
      options.Copy("tables", table);
    } else {
      options.Add("query", "SELECT * FROM " + table->text, table->place);
      options.Add("table", request.table);
    }
  }
  const bool is_incremental = job.TakeFlag({".jdbc.incr.pull"});
  options.Add("capture", is_incremental ? "poll" : "copy");
  if (is_incremental) {
    options.Copy("cursor", job.Require({".jdbc.table.incr.column.name"}));
    if (const auto limit = SourceLimit(job)) options.Add("round_size", std::to_string(*limit));
    // HoodieStreamer's account need not be one that can see open transactions.
    if (url != nullptr && !url->text.starts_with("jdbc:sqlite:")) options.Add("overlap", "5s");
  } else {
    source.load = "pull";
  }
  options.Add("records", "true");
  AddInterval(job, "interval", options);
  return source;
}

}  // namespace levada::compat::streamer
