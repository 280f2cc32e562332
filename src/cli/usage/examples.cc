#include "cli/usage/examples.h"

#include <algorithm>
#include <array>

namespace levada::cli::usage {
namespace {

struct Examples {
  std::string_view command;
  std::string_view lines;
};

constexpr auto kExamples = std::to_array<Examples>({
    {"levada", R"(
levada run --from mysql://cdc@db1/shop   # rows, then changes, as JSON lines
levada run --from mysql://cdc@db1/shop --to 'kafka://k1:9092/cdc.{table}'
levada validate orders.yaml              # will it run?
levada run orders.yaml
levada status orders.yaml                # how far has it come?
levada canal /opt/canal/conf             # another tool's configuration, as it is
)"},
    {"run", R"(
levada run --from mysql://cdc@db1/shop                  # rows, then changes, as JSON lines
levada run --from mysql://cdc@db1/shop --state ./state  # and go on from there next time
levada run --from 'mysql://cdc@db1?tables=shop.*,crm.user&start=latest'
levada run --from 'tail:/var/log/app/*.log' --to kafka://k1:9092/logs
levada run --from 'binlog:/backup/binlog.0*' --once
levada run orders.yaml --set source.password_file=/run/secrets/cdc
)"},
    {"validate", R"(
levada validate orders.yaml            # the file, then each endpoint's settings and grants
levada validate orders.yaml --offline  # only the file
levada validate --from mysql://cdc@db1/shop --to kafka://k1:9092
levada validate canal /opt/canal/conf  # another tool's configuration
)"},
    {"test", R"(
levada test app-logs.yaml  # the cases in app-logs.test.yaml
levada test app-logs.yaml --cases torn-lines.yaml --cases shapes.yaml
levada test flume -n a1 -f agent.conf  # the cases in agent.test.yaml
)"},
    {"status", R"(
levada status orders.yaml
levada status orders.yaml --json
levada status --from mysql://cdc@db1/shop --to kafka://k1:9092  # the arguments of the run
levada status canal /opt/canal/conf                             # each client's cursor
)"},
    {"reset", R"(
levada reset orders.yaml --dry-run            # what would be forgotten?
levada reset orders.yaml                      # start afresh
levada reset orders.yaml --position latest    # skip all that waits
levada reset orders.yaml --table shop.orders  # copy one table again
levada reset orders.yaml --position snapshot  # copy all tables again
levada reset canal /opt/canal/conf --part 1001
)"},
    {"verify", R"(
levada verify --from mysql://cdc@db1/shop --to postgres://etl@dw/shop  # the arguments of the run
levada verify orders.yaml --repair --dry-run
levada verify kettle sync.ktr
)"},
    {"flink-cdc", R"(
levada flink-cdc mysql-to-kafka.yaml
levada flink-cdc mysql-to-kafka.yaml --set-env source.password=CDC_PASSWORD
levada flink-cdc mysql-to-kafka.yaml --print > levada.yaml
)"},
    {"canal", R"(
levada canal /opt/canal/conf --print                  # the equal pipelines, and what is refused
levada canal /opt/canal/conf --state /var/lib/levada  # from where Canal stopped
)"},
    {"flume", R"(
levada flume -n a1 -f agent.conf
levada flume -n a1 -f agent.conf --print > levada.yaml
)"},
    {"kettle", R"(
levada kettle sync.ktr --once               # one run, as Pan would make
levada kettle sync.ktr --param DB_HOST=db1  # round after round
)"},
    {"streamer", R"(
# Give it all that follows the jar.
levada streamer --table-type COPY_ON_WRITE --target-base-path /lake/trips --target-table trips \
  --source-class org.apache.hudi.utilities.sources.JsonKafkaSource --props trips.properties \
  --source-ordering-field ts --continuous
)"},
    {"triggers", R"(
levada triggers print orders.yaml > triggers.sql  # for an administrator to run
levada triggers check --from 'postgres://etl@db1/shop?capture=trigger'
)"},
    {"hudi", R"(
levada hudi timeline /lake/orders
levada hudi clean /lake/orders --keep-commits 3
levada hudi rollback s3://lake/orders
)"},
    {"step", R"(
levada step trips.yaml --do coordinate --slots 16
)"},
    {"options", R"(
levada options | less
levada options --markdown > options.md
)"},
    {"schema", R"(
levada schema > levada.schema.json
# Then start a pipeline file with: # yaml-language-server: $schema=levada.schema.json
)"},
    {"bash", R"(
levada completion bash > ~/.local/share/bash-completion/completions/levada
)"},
    {"zsh", R"(
levada completion zsh > "${fpath[1]}/_levada"
)"},
    {"fish", R"(
levada completion fish > ~/.config/fish/completions/levada.fish
)"},
});

}  // namespace

std::string ExamplesOf(std::string_view name) {
  const auto* found = std::ranges::find(kExamples, name, &Examples::command);
  return std::string(found == kExamples.end() ? "" : found->lines.substr(1));
}

}  // namespace levada::cli::usage
