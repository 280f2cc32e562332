import static org.apache.spark.sql.functions.struct;
import static org.apache.spark.sql.functions.to_json;

import com.fasterxml.jackson.databind.node.TextNode;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.SparkSession;

/**
 * Runs a file of Spark SQL, one statement a line, and answers each with a line of JSON: an array of its rows, or
 * a string that says why it failed. The file may be a pipe.
 */
public class Sql {
  static final Map<String, String> JSON = Map.of("ignoreNullFields", "false",
      "timestampFormat", "yyyy-MM-dd HH:mm:ss.SSSSSS");

  public static void main(String[] args) throws Exception {
    var out = new PrintStream(new FileOutputStream(FileDescriptor.out), true, StandardCharsets.UTF_8);
    System.setOut(System.err); // Hudi prints warnings there.
    SparkSession spark = SparkSession.builder().getOrCreate();
    try (var statements = Files.newBufferedReader(Path.of(args[0]))) {
      for (String line; (line = statements.readLine()) != null; ) out.println(answer(spark, line));
    }
    System.exit(0);
  }

  static String answer(SparkSession spark, String statement) {
    try {
      var result = spark.sql(statement);
      if (result.columns().length == 0 || statement.startsWith("SET ")) return "[]";
      var rows = result.select(to_json(struct("*"), JSON)).as(Encoders.STRING()).collectAsList();
      return "[" + String.join(",", rows) + "]";
    } catch (Throwable error) {
      error.printStackTrace();
      var causes = new StringBuilder();
      for (Throwable cause = error; cause != null; cause = cause.getCause()) causes.append(cause).append('\n');
      return new TextNode(causes.toString()).toString();
    }
  }
}
