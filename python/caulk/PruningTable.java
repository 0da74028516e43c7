// Spark tells a Python data source nothing of the columns that a query needs. This table hears
// them, and reads the source with that schema. It lives on the driver alone, where _spark_source.py
// compiles it with Spark's own Janino, which has no generics and no lambdas.

import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.connector.read.SupportsPushDownRequiredColumns;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

public class PruningTable implements SupportsRead {
  private final Map sources = new HashMap();
  private SparkSession spark;
  private String source;
  private StructType schema;

  public PruningTable of(SparkSession spark, String source, StructType schema) {
    this.spark = spark;
    this.source = source;
    this.schema = schema;
    return this;
  }

  public String name() {
    return source;
  }

  public StructType schema() {
    return schema;
  }

  public Set capabilities() {
    return Collections.singleton(TableCapability.BATCH_READ);
  }

  public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
    return new Builder(this);
  }

  // Whole columns. Rows cannot cross without one, so a count gets the narrowest.
  StructType covering(StructType required) {
    List names = Arrays.asList(required.fieldNames());
    StructType kept = new StructType();
    StructField narrowest = schema.fields()[0];
    for (StructField field : schema.fields()) {
      if (names.contains(field.name())) {
        kept = kept.add(field);
      }
      if (field.dataType().defaultSize() < narrowest.dataType().defaultSize()) {
        narrowest = field;
      }
    }
    return names.isEmpty() ? kept.add(narrowest) : kept;
  }

  // Planning a read starts Python, so each set of columns is planned once.
  synchronized Scan scan(StructType columns) {
    if (!sources.containsKey(columns)) {
      Object plan = spark.read().format(source).schema(columns).load().queryExecution().analyzed();
      sources.put(columns, ((DataSourceV2Relation) plan).table());
    }
    SupportsRead table = (SupportsRead) sources.get(columns);
    return table.newScanBuilder(CaseInsensitiveStringMap.empty()).build();
  }

  static class Builder implements SupportsPushDownRequiredColumns {
    private final PruningTable table;
    private StructType columns;

    Builder(PruningTable table) {
      this.table = table;
      this.columns = table.schema();
    }

    public void pruneColumns(StructType required) {
      columns = table.covering(required);
    }

    public Scan build() {
      return table.scan(columns);
    }
  }
}
