import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.inmemory.InMemoryInputFile;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;

/** A table's files, with a backup of each that a fault removed or cut. */
final class Disk {
  /** {@code lengthLeft} is 0 for a file that is gone. */
  private record Backup(byte[] content, long lengthLeft) {}

  private final Map<String, Backup> backups = new LinkedHashMap<>();

  /** The files as they are. */
  final FileIO real = new LocalIo(false);

  /** The files as they would be with every backup restored. */
  final FileIO whole = new LocalIo(true);

  static Path path(String location) {
    return Path.of(location.replaceFirst("^file:(//)?", ""));
  }

  static String name(String location) {
    return location.substring(location.lastIndexOf('/') + 1);
  }

  /** Leaves {@code remains} in place of the file, or nothing if that is null. */
  void damage(String location, byte[] remains) throws IOException {
    byte[] content = Files.readAllBytes(path(location));
    backups.put(location, new Backup(content, remains == null ? 0 : remains.length));
    if (remains == null) {
      Files.delete(path(location));
    } else {
      Files.write(path(location), remains);
    }
  }

  void restore(String location) throws IOException {
    Files.write(path(location), backups.remove(location).content());
  }

  /** Writes the backups of some damaged files below {@code folder}, each at its whole path. */
  void export(List<String> locations, Path folder) throws IOException {
    for (String location : locations) {
      Path copy = Path.of(folder.toString(), path(location).toString());
      Files.createDirectories(copy.getParent());
      Files.write(copy, backups.get(location).content());
    }
  }

  /** Forgets the backups of those of these files that are back, and gives any that differ. */
  List<String> noteRestored(List<String> locations) throws IOException {
    List<String> wrong = new ArrayList<>();
    for (String location : locations) {
      if (!Arrays.equals(backups.remove(location).content(), Files.readAllBytes(path(location)))) {
        wrong.add(name(location));
      }
    }
    return wrong;
  }

  boolean isDamaged(String location) {
    Backup backup = backups.get(location);
    if (backup == null) {
      return false;
    }
    long length = path(location).toFile().length();
    return length == 0 || length == backup.lengthLeft();
  }

  List<String> damaged() {
    return backups.keySet().stream().filter(this::isDamaged).toList();
  }

  List<String> damagedMetadata() {
    return damaged().stream().filter(location -> location.contains("/metadata/")).toList();
  }

  /** Gone, though no fault removed it. */
  boolean isErased(String location) {
    return !backups.containsKey(location) && !Files.exists(path(location));
  }

  private final class LocalIo implements FileIO {
    private final boolean usesBackups;

    LocalIo(boolean usesBackups) {
      this.usesBackups = usesBackups;
    }

    @Override
    public InputFile newInputFile(String location) {
      if (usesBackups && isDamaged(location)) {
        return new InMemoryInputFile(location, backups.get(location).content());
      }
      return new LocalFile(location, path(location));
    }

    @Override
    public OutputFile newOutputFile(String location) {
      return new LocalFile(location, path(location));
    }

    @Override
    public void deleteFile(String location) {
      File file = path(location).toFile();
      if (file.exists() && !file.delete()) {
        throw new IllegalStateException("cannot delete " + location);
      }
    }

    @Override
    public Map<String, String> properties() {
      return Map.of();
    }
  }
}
