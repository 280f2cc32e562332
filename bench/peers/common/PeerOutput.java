import java.io.*;
import java.util.function.BooleanSupplier;

/**
 * A peer's standard output. None of the peers stops at the end of its input, so this ends the process:
 * with status 0 after -Drows=N rows, or with status 1 after a minute in which none came.
 */
final class PeerOutput {
  private static final long WANTED = Long.getLong("rows", Long.MAX_VALUE);
  private static final int PATIENCE_SECONDS = 60;
  private static final OutputStream OUT = new BufferedOutputStream(new FileOutputStream(FileDescriptor.out), 1 << 20);
  private static volatile long written;

  /** Keeps the libraries' logs out of the data. Call it before any of them is loaded. */
  static void claim() {
    System.setOut(System.err);
  }

  /** Writes a line that carries the given number of rows. */
  static synchronized void write(byte[] line, int rows) {
    try {
      OUT.write(line);
      OUT.write('\n');
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    written += rows;
    if (written >= WANTED) finish();
  }

  /** Never returns. Gives up early once the engine is no longer alive. */
  static void await(BooleanSupplier alive) throws InterruptedException {
    long seen = 0;
    for (int quiet = 0; quiet < PATIENCE_SECONDS && alive.getAsBoolean(); quiet++) {
      Thread.sleep(1000);
      if (written > seen) quiet = 0;
      seen = written;
    }
    finish();
  }

  private static synchronized void finish() {
    try {
      OUT.flush();
    } catch (IOException e) {
      e.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
    if (written != WANTED) System.err.printf("wrote %d rows, not %d%n", written, WANTED);
    Runtime.getRuntime().halt(written == WANTED ? 0 : 1);
  }
}
