#include "cli/connector_table.h"

#include <algorithm>
#include <array>

#include "connectors/canal/connector.h"
#include "connectors/files/connectors.h"
#include "connectors/folders/connectors.h"
#include "connectors/hudi/connector.h"
#include "connectors/hudi/source_connector.h"
#include "connectors/kafka/sink_connector.h"
#include "connectors/kafka/source_connector.h"
#include "connectors/mysql/connectors.h"
#include "connectors/sql/sink_connector.h"
#include "connectors/sql/source_connector.h"
#include "connectors/stdio/stdout_sink.h"
#include "connectors/streams/connectors.h"
#include "connectors/tail/connector.h"
#include "transforms/spark/query_source.h"

namespace levada::cli {
namespace {

std::unique_ptr<SourceConnector> MakeSparkSqlConnector() {
  return transforms::spark::MakeQueryConnector([](std::string_view scheme) {
    return std::ranges::find(Sources(), scheme, &ConnectorEntry<Source>::scheme)->make();
  });
}

}  // namespace

std::span<const ConnectorEntry<Source>> Sources() {
  static const auto kSources = std::to_array<ConnectorEntry<Source>>({
      {.scheme = "mysql",
       .alias = "mariadb",
       .form = "mysql://user@host:port/database",
       .summary = "The rows of a MySQL or MariaDB server, then its changes.",
       .make = mysql::MakeServerConnector},
      {.scheme = "postgres",
       .alias = "postgresql",
       .form = "postgres://user@host:port/database",
       .summary = "The rows of PostgreSQL tables, then their changes, by polling, triggers or comparing.",
       .make = [] { return sql::MakeSourceConnector(sql::Engine::kPostgres); }},
      {.scheme = "sqlite",
       .form = "sqlite:PATH",
       .summary = "The same from an SQLite file.",
       .make = [] { return sql::MakeSourceConnector(sql::Engine::kSqlite); }},
      {.scheme = "binlog",
       .form = "binlog:GLOB",
       .summary = "The changes in binlog files, with no server.",
       .make = mysql::MakeFileConnector},
      {.scheme = "kafka",
       .form = "kafka://host:port/TOPIC[,TOPIC]",
       .summary = "The messages of Kafka topics.",
       .make = kafka::MakeSourceConnector},
      {.scheme = "tail",
       .form = "tail:GLOB",
       .summary = "The lines of log files, as they grow and rotate.",
       .make = tail::MakeConnector},
      {.scheme = "file",
       .form = "file:PATH",
       .summary = "The records of JSON, CSV, Avro, Parquet and ORC files, each file once, as they arrive.",
       .make = folders::MakeLocalConnector},
      {.scheme = "s3",
       .form = "s3://bucket/PATH",
       .summary = "The same files in S3.",
       .make = folders::MakeS3Connector},
      {.scheme = "hdfs",
       .form = "hdfs://host:port/PATH",
       .summary = "The same files in HDFS, through the machine's Hadoop client.",
       .make = folders::MakeHdfsConnector},
      {.scheme = "hudi",
       .form = "hudi:PATH",
       .summary = "The rows of a Hudi table, then those of its new commits.",
       .make = hudi::MakeSourceConnector},
      {.scheme = "spark-sql",
       .form = "spark-sql:TABLE",
       .summary = "The result of a Spark SQL query over files and Hudi tables, as one commit.",
       .make = MakeSparkSqlConnector},
      {.scheme = "-",
       .form = "-",
       .summary = "The lines of standard input. They cannot be read again after a crash.",
       .make = streams::MakeStdinConnector},
      {.scheme = "exec",
       .form = "exec:COMMAND",
       .summary = "The lines that a program writes. They cannot be read again after a crash.",
       .make = streams::MakeExecConnector},
      {.scheme = "tcp",
       .form = "tcp://host:port",
       .summary = "The lines that clients send to a port. They cannot be read again after a crash.",
       .make = streams::MakeTcpConnector},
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
      {.scheme = "file",
       .form = "file:PATH",
       .summary = "Files that appear whole, exactly once, in the folder PATH, which is a template.",
       .make = files::MakeLocalSinkConnector},
      {.scheme = "s3",
       .form = "s3://bucket/PATH",
       .summary = "The same files in S3.",
       .make = files::MakeS3SinkConnector},
      {.scheme = "hdfs",
       .form = "hdfs://host:port/PATH",
       .summary = "The same files in HDFS, through the machine's Hadoop client.",
       .make = files::MakeHdfsSinkConnector},
      {.scheme = "hudi",
       .form = "hudi:PATH",
       .summary = "Hudi tables, exactly once. PATH is a template, such as `/lake/{table}`.",
       .make = hudi::MakeSinkConnector},
      {.scheme = "mysql",
       .alias = "mariadb",
       .form = "mysql://user@host:port/database",
       .summary = "MySQL or MariaDB tables that are kept equal to the source, exactly once.",
       .make = [] { return sql::MakeSinkConnector(sql::Engine::kMySql); }},
      {.scheme = "postgres",
       .alias = "postgresql",
       .form = "postgres://user@host:port/database",
       .summary = "The same tables in PostgreSQL.",
       .make = [] { return sql::MakeSinkConnector(sql::Engine::kPostgres); }},
      {.scheme = "sqlite",
       .form = "sqlite:PATH",
       .summary = "The same tables in an SQLite file.",
       .make = [] { return sql::MakeSinkConnector(sql::Engine::kSqlite); }},
  });
  return kSinks;
}

std::span<const ConnectorEntry<Service>> Services() {
  static const auto kServices = std::to_array<ConnectorEntry<Service>>({
      {.scheme = "canal",
       .form = "canal://host:port/DESTINATION",
       .summary = "Serves Canal's clients over its TCP protocol.",
       .make = canal::MakeConnector},
  });
  return kServices;
}

}  // namespace levada::cli
