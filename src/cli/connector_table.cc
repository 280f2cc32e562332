#include "cli/connector_table.h"

#include <array>

#include "connectors/kafka/sink_connector.h"
#include "connectors/mysql/connectors.h"
#include "connectors/stdio/stdout_sink.h"

namespace levada::cli {

std::span<const ConnectorEntry<Source>> Sources() {
  static const auto kSources = std::to_array<ConnectorEntry<Source>>({
      {.scheme = "mysql",
       .alias = "mariadb",
       .form = "mysql://user@host:port/database",
       .summary = "The rows of a MySQL or MariaDB server, then its changes.",
       .make = mysql::MakeServerConnector},
      {.scheme = "binlog",
       .form = "binlog:GLOB",
       .summary = "The changes in binlog files, with no server.",
       .make = mysql::MakeFileConnector},
  });
  return kSources;
}

std::span<const ConnectorEntry<Sink>> Sinks() {
  static const auto kSinks = std::to_array<ConnectorEntry<Sink>>({
      {.scheme = "-",
       .form = "-",
       .summary = "Standard output, one record a line.",
       .make = [] { return stdio::MakeStdoutConnector(); }},
      {.scheme = "kafka",
       .form = "kafka://host:port/TOPIC",
       .summary = "Kafka topics, exactly once. TOPIC is a template, by default `{database}.{table}`.",
       .make = kafka::MakeSinkConnector},
  });
  return kSinks;
}

}  // namespace levada::cli
