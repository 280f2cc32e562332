import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.JsonByteArray;
import java.io.StringReader;
import java.util.*;

/**
 * Debezium's embedded engine writing JSON lines, with offsets and schema history in memory.
 * Arguments: stream|snapshot PORT MYSQL_DATABASE [PROPERTY=VALUE...]
 * With -Dkeys=true a line is topic, key, headers and value, split by tabs.
 */
public class DebeziumPeer {
  static final boolean KEYS = Boolean.getBoolean("keys");

  public static void main(String[] args) throws Exception {
    PeerOutput.claim();
    Properties p = new Properties();
    p.load(new StringReader("""
        name=peer
        topic.prefix=peer
        connector.class=io.debezium.connector.mysql.MySqlConnector
        database.hostname=127.0.0.1
        database.port=%s
        database.user=root
        database.password=
        database.server.id=%d
        database.ssl.mode=disabled
        offset.storage=org.apache.kafka.connect.storage.MemoryOffsetBackingStore
        schema.history.internal=io.debezium.relational.history.MemorySchemaHistory
        converter.schemas.enable=false
        include.schema.changes=false
        tombstones.on.delete=false
        extended.headers.enabled=false
        max.batch.size=4096
        max.queue.size=16384
        poll.interval.ms=5
        record.processing.threads=%3$d
        snapshot.max.threads=%3$d
        """.formatted(args[1], 1000 + ProcessHandle.current().pid(), Runtime.getRuntime().availableProcessors())));
    if (!args[2].isEmpty()) p.put("database.include.list", args[2]);
    p.load(new StringReader(args[0].equals("snapshot") ? "snapshot.mode=initial_only" : """
        snapshot.mode=configuration_based
        snapshot.mode.configuration.based.start.stream=true
        """));
    for (String setting : Arrays.copyOfRange(args, 3, args.length)) p.put(setting.split("=")[0], setting.split("=", 2)[1]);

    Thread engine = new Thread(DebeziumEngine.create(JsonByteArray.class, JsonByteArray.class, JsonByteArray.class)
        .using(p).notifying(DebeziumPeer::write).build());
    engine.start();
    PeerOutput.await(engine::isAlive);
  }

  static void write(List<ChangeEvent<byte[], byte[]>> batch, DebeziumEngine.RecordCommitter<ChangeEvent<byte[], byte[]>> committer)
      throws InterruptedException {
    if (batch.isEmpty()) return;
    for (ChangeEvent<byte[], byte[]> event : batch) {
      PeerOutput.write(KEYS || event.value() == null ? describe(event).getBytes() : event.value(), 1);
    }
    committer.markProcessed(batch.get(batch.size() - 1));
    committer.markBatchFinished();
  }

  static String describe(ChangeEvent<byte[], byte[]> event) {
    if (!KEYS) return text(event.value());
    String headers = event.headers().stream().map(h -> h.getKey() + "=" + text(h.getValue())).toList().toString();
    return String.join("\t", event.destination(), text(event.key()), headers, text(event.value()));
  }

  static String text(Object value) { return value instanceof byte[] bytes ? new String(bytes) : String.valueOf(value); }
}
