import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.inmemory.InMemoryInputFile;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;
import org.apache.iceberg.io.SeekableInputStream;

/** A small local file that keeps the spelling of its location, and is read in one call. */
record LocalFile(String location, Path path) implements InputFile, OutputFile {
  @Override
  public long getLength() {
    return path.toFile().length();
  }

  @Override
  public boolean exists() {
    return Files.exists(path);
  }

  @Override
  public SeekableInputStream newStream() {
    try {
      return new InMemoryInputFile(location, Files.readAllBytes(path)).newStream();
    } catch (NoSuchFileException e) {
      throw new NotFoundException(e, "%s is missing", Disk.name(location));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public PositionOutputStream create() {
    return org.apache.iceberg.Files.localOutput(path.toFile()).create();
  }

  @Override
  public PositionOutputStream createOrOverwrite() {
    return org.apache.iceberg.Files.localOutput(path.toFile()).createOrOverwrite();
  }

  @Override
  public InputFile toInputFile() {
    return this;
  }
}
