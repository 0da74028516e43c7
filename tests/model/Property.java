import java.util.Locale;

/** What must hold after each step. */
enum Property {
  SAFE_LOSES_NO_ROW(true),
  SAFE_DOUBLES_NO_ROW(true),
  SAFE_REVIVES_NO_ROW(true),
  UNSAFE_CHANGES_ONLY_NAMED_FILES(true),
  UNSAFE_STATES_ROWS_AT_STAKE(false),
  UNSAFE_DOUBLES_NO_ROW(true),
  UNDO_LOSES_NO_ROW(true),
  UNDO_DOUBLES_NO_ROW(true),
  UNDO_REVIVES_NO_ROW(true),
  UNDO_OF_HEAD_RESTORES_ROWS(true),
  ROW_CHANGE_IS_EXACT(false),
  CHANGES_ROWS_IS_STATED(false),
  REPLACE_CHANGES_NO_ROW(false),
  OTHER_BRANCHES_STAY(true),
  JAVA_STILL_READS(true),
  EXIT_0_MEANS_CHECK_AGREES(false),
  EXIT_0_MEANS_RIGHT_ROWS(true),
  COMMITS_ONLY_WHEN_IT_SAYS(true),
  RESTORES_THE_SAME_BYTES(true),
  RECOVER_FINDS_THE_HEAD(true),
  NO_LIVE_FILE_ERASED(true),
  NO_CRASH(true),
  HEALTHY_HAS_NO_ERROR(false),
  /** The model's own bookkeeping and code, which is no verdict on caulk. */
  MODEL_IS_CONSISTENT(true);

  /** Whether later steps would only report the same harm again. */
  final boolean endsHistory;

  Property(boolean endsHistory) {
    this.endsHistory = endsHistory;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
