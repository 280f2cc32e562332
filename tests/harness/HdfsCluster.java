import java.io.BufferedReader;
import java.io.File;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.file.Files;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.SafeModeAction;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.io.compress.CompressionCodecFactory;

/**
 * Usage: HdfsCluster DIRECTORY PORT. Each two lines of input name a folder of HDFS and where to copy it, or are
 * "safe mode" and ENTER or LEAVE.
 */
public class HdfsCluster {
  public static void main(String[] arguments) {
    try {
      serve(new File(arguments[0]), Integer.parseInt(arguments[1]));
    } catch (Throwable error) {
      error.printStackTrace();
    }
    Runtime.getRuntime().halt(1);
  }

  private static void serve(File directory, int port) throws Exception {
    // The cluster binds each of its servers to 127.0.0.1.
    var settings = new Configuration();
    settings.set("io.compression.codecs", "io.airlift.compress.lzo.LzopCodec");
    var cluster = new MiniDFSCluster.Builder(settings, directory).nameNodePort(port).build();
    var requests = new BufferedReader(new InputStreamReader(System.in));
    System.out.println("done");
    for (String folder; (folder = requests.readLine()) != null; System.out.println("done")) {
      if (folder.equals("safe mode")) {
        cluster.getFileSystem().setSafeMode(SafeModeAction.valueOf(requests.readLine()));
      } else {
        download(cluster.getFileSystem(), new CompressionCodecFactory(settings), folder, requests.readLine());
      }
    }
  }

  private static void download(FileSystem hdfs, CompressionCodecFactory codecs, String folder, String into)
      throws Exception {
    if (!hdfs.exists(new Path(folder))) return;
    for (var files = hdfs.listFiles(new Path(folder), true); files.hasNext(); ) {
      Path path = files.next().getPath();
      var copy = new File(into + path.toUri().getPath().substring(folder.length())).toPath();
      Files.createDirectories(copy.getParent());
      var codec = codecs.getCodec(path);
      try (InputStream bytes = codec == null ? hdfs.open(path) : codec.createInputStream(hdfs.open(path))) {
        Files.copy(bytes, copy);
      }
    }
  }
}
