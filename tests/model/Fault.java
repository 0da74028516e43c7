import java.util.Locale;

/** The kinds of damage that a history can suffer. */
enum Fault {
  WRONG_RECORD_COUNT,
  WRONG_SIZE,
  WRONG_BOUND,
  WRONG_DATA_PARTITION,
  WRONG_DELETE_PARTITION,
  REPEATED_COMMIT,
  LIVE_AGAIN,
  LIVE_IN_TWO_PARTITIONS,
  STALE_ENTRY,
  TWO_VECTORS,
  LOST_DATA_FILE,
  LOST_DELETE_FILE,
  LOST_MANIFEST,
  LOST_LIST,
  LOST_METADATA,
  CATALOG_SET_BACK,
  MANIFEST_CUT_AT_BLOCK,
  LIST_CUT_AT_BLOCK,
  APPEND_OMITS_MANIFESTS,
  WRONG_LIST_COUNTS,
  WRONG_LIST_LENGTH,
  WRONG_TOTAL;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
