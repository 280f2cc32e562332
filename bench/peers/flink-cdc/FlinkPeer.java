import com.alibaba.fastjson.JSONObject;
import io.debezium.data.Envelope;
import java.util.*;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.cdc.connectors.mysql.source.MySqlSource;
import org.apache.flink.cdc.connectors.mysql.table.StartupOptions;
import org.apache.flink.cdc.debezium.DebeziumDeserializationSchema;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.Collector;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;

/**
 * A Flink CDC job in one JVM: MySQL source, custom deserializer, line sink.
 * Arguments: stream|snapshot MYSQL_PORT DATABASE [DEBEZIUM_PROPERTY=VALUE...]
 */
public class FlinkPeer {
  /** The deserializer that tutorials teach: Connect values put into fastjson objects as they are. */
  static class FiveFields implements DebeziumDeserializationSchema<String> {
    @Override public void deserialize(SourceRecord record, Collector<String> collector) {
      String[] topic = record.topic().split("\\.");
      Struct value = (Struct) record.value();
      JSONObject json = new JSONObject();
      json.put("db", topic[1]);
      json.put("tableName", topic[2]);
      json.put("before", columns(value.getStruct("before")));
      json.put("after", columns(value.getStruct("after")));
      json.put("op", Envelope.operationFor(record));
      collector.collect(json.toJSONString());
    }

    static JSONObject columns(Struct row) {
      JSONObject json = new JSONObject();
      if (row != null) for (Field field : row.schema().fields()) json.put(field.name(), row.get(field));
      return json;
    }

    @Override public TypeInformation<String> getProducedType() { return Types.STRING; }
  }

  @SuppressWarnings("deprecation")
  static class Lines implements org.apache.flink.streaming.api.functions.sink.SinkFunction<String> {
    @Override public void invoke(String line, Context context) { PeerOutput.write(line.getBytes(), 1); }
  }

  public static void main(String[] args) throws Exception {
    PeerOutput.claim();
    boolean snapshot = args[0].equals("snapshot");
    int readers = snapshot ? Runtime.getRuntime().availableProcessors() : 1;
    long serverId = 1000 + 256 * ProcessHandle.current().pid();

    Properties debezium = new Properties();
    debezium.putAll(Map.of("max.batch.size", "4096", "max.queue.size", "16384", "poll.interval.ms", "5"));
    for (String setting : Arrays.copyOfRange(args, 3, args.length)) debezium.put(setting.split("=")[0], setting.split("=", 2)[1]);
    Properties jdbc = new Properties();
    jdbc.put("useSSL", "false");
    MySqlSource<String> source = MySqlSource.<String>builder()
        .hostname("127.0.0.1").port(Integer.parseInt(args[1])).username("root").password("")
        .databaseList(args[2]).tableList(args[2] + "..*").serverId(serverId + "-" + (serverId + readers)).serverTimeZone("UTC")
        .startupOptions(snapshot ? StartupOptions.snapshot() : StartupOptions.earliest())
        .fetchSize(8192)
        .debeziumProperties(debezium).jdbcProperties(jdbc).deserializer(new FiveFields()).build();

    Configuration config = new Configuration();
    for (String key : List.of("rest.address", "rest.bind-address", "jobmanager.rpc.address", "jobmanager.bind-host",
        "taskmanager.host", "taskmanager.bind-host")) config.setString(key, "127.0.0.1");
    config.setString("rest.bind-port", "0");
    StreamExecutionEnvironment env = StreamExecutionEnvironment.createLocalEnvironment(readers, config);
    env.getConfig().enableObjectReuse();
    env.fromSource(source, WatermarkStrategy.noWatermarks(), "mysql").addSink(new Lines());

    var job = env.executeAsync().getJobExecutionResult();
    job.whenComplete((result, error) -> { if (error != null) error.printStackTrace(); });
    PeerOutput.await(() -> !job.isDone());
  }
}
