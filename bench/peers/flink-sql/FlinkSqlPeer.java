import java.util.*;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.util.CloseableIterator;

/**
 * Runs Flink SQL statements in one JVM. For each row of a query's changelog it writes a line: the query's number,
 * the kind of change (+I, -U, +U or -D) and the one column, parted by tabs. The queries must be bounded.
 * Arguments: STATEMENT...
 */
public class FlinkSqlPeer {
  public static void main(String[] statements) throws Exception {
    Configuration config = new Configuration();
    for (String key : List.of("rest.address", "rest.bind-address", "jobmanager.rpc.address", "jobmanager.bind-host",
        "taskmanager.host", "taskmanager.bind-host")) config.setString(key, "127.0.0.1");
    config.setString("rest.bind-port", "0");
    config.setString("parallelism.default", "1");
    TableEnvironment tables = TableEnvironment.create(config);

    int query = 0;
    for (String statement : statements) {
      if (!statement.startsWith("SELECT")) {
        tables.executeSql(statement);
        continue;
      }
      try (CloseableIterator<Row> rows = tables.executeSql(statement).collect()) {
        while (rows.hasNext()) {
          Row row = rows.next();
          System.out.println(query + "\t" + row.getKind().shortString() + "\t" + row.getField(0));
        }
      }
      query++;
    }
    System.exit(0);
  }
}
