import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.UUID;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.LocationProviders;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;

/**
 * A SQL catalog of one table, db.t. Iceberg's own JDBC catalog is not used because it sleeps and
 * retries for minutes where a metadata file is damaged.
 */
final class SqliteCatalog implements AutoCloseable {
  final String uri;
  final String location;
  private final Connection connection;

  SqliteCatalog(Path folder) throws SQLException {
    uri = "sqlite:///" + folder.resolve("catalog.db");
    location = "file://" + folder.resolve("t");
    connection = DriverManager.getConnection("jdbc:sqlite:" + folder.resolve("catalog.db"));
    try (Statement statement = connection.createStatement()) {
      statement.execute("PRAGMA synchronous = OFF");
      statement.execute(
          "CREATE TABLE iceberg_tables (catalog_name TEXT, table_namespace TEXT, table_name TEXT,"
              + " metadata_location TEXT, previous_metadata_location TEXT)");
      statement.execute("INSERT INTO iceberg_tables VALUES ('lake', 'db', 't', NULL, NULL)");
    }
  }

  /** The current metadata file. */
  String pointer() {
    try (Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery("SELECT metadata_location FROM iceberg_tables")) {
      row.next();
      return row.getString(1);
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  /** As a restore of the catalog's database does. */
  void setBack(String pointer) throws SQLException {
    try (PreparedStatement update =
        connection.prepareStatement(
            "UPDATE iceberg_tables SET previous_metadata_location = NULL, metadata_location = ?")) {
      update.setString(1, pointer);
      update.executeUpdate();
    }
  }

  void create(TableMetadata metadata, FileIO io) {
    new Operations(io).commit(null, metadata);
  }

  /** The table as it is now. Steps never overlap, so it follows only its own commits. */
  Table load(FileIO io) {
    Operations operations = new Operations(io);
    operations.current = TableMetadataParser.read(io, pointer());
    return new BaseTable(operations, "db.t", report -> {});
  }

  @Override
  public void close() throws SQLException {
    connection.close();
  }

  private final class Operations implements TableOperations {
    private final FileIO io;
    private TableMetadata current;

    Operations(FileIO io) {
      this.io = io;
    }

    @Override
    public TableMetadata current() {
      return current;
    }

    @Override
    public TableMetadata refresh() {
      return current;
    }

    @Override
    public void commit(TableMetadata base, TableMetadata metadata) {
      int version = base == null ? 0 : Integer.parseInt(Disk.name(pointer()).split("-")[0]) + 1;
      String next =
          metadataFileLocation(String.format("%05d-%s.metadata.json", version, UUID.randomUUID()));
      TableMetadataParser.write(metadata, io.newOutputFile(next));
      try (PreparedStatement update =
          connection.prepareStatement(
              "UPDATE iceberg_tables"
                  + " SET previous_metadata_location = metadata_location, metadata_location = ?")) {
        update.setString(1, next);
        update.executeUpdate();
      } catch (SQLException e) {
        throw new IllegalStateException(e);
      }
      current = TableMetadataParser.read(io, next);
    }

    @Override
    public FileIO io() {
      return io;
    }

    @Override
    public String metadataFileLocation(String name) {
      return location + "/metadata/" + name;
    }

    @Override
    public LocationProvider locationProvider() {
      return LocationProviders.locationsFor(location, current.properties());
    }
  }
}
