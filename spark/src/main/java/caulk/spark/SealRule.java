package caulk.spark;

import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.LogicalRDD;
import org.apache.spark.sql.internal.SQLConf;
import scala.runtime.AbstractPartialFunction;

/**
 * Scans each local checkpoint through its {@link SealedRdd}.
 *
 * <p>This belongs in the optimizer. Delta takes the RDD from the analyzed plan, where it must find
 * Spark's own, and only then sets its storage level.
 */
final class SealRule extends Rule<LogicalPlan> {
  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    if (!SealPlugin.isEnabled(SQLConf.get().getConfString(SealPlugin.ENABLED, "true"))) {
      return plan;
    }
    return plan.transformUp(
        new AbstractPartialFunction<LogicalPlan, LogicalPlan>() {
          @Override
          public boolean isDefinedAt(LogicalPlan node) {
            return node instanceof LogicalRDD && ((LogicalRDD) node).rdd().isLocallyCheckpointed();
          }

          @Override
          public LogicalPlan apply(LogicalPlan node) {
            return seal((LogicalRDD) node);
          }
        });
  }

  /** The node's constructor differs between releases, so it is copied field by field. */
  private static LogicalPlan seal(LogicalRDD scan) {
    SealedRdd sealed = DriverSeals.current().readerOf(scan.rdd(), scan.schema());
    Object[] fields = new Object[scan.productArity()];
    for (int i = 0; i < fields.length; i++) {
      Object field = scan.productElement(i);
      fields[i] = field == scan.rdd() ? sealed : field;
    }
    return scan.makeCopy(fields);
  }
}
