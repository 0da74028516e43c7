package caulk.spark;

/**
 * What an executor asks the driver about a partition: a list of this name, RDD, index and detail.
 */
enum Request {
  /** The detail is an encoded {@link Seal}, perhaps empty. The answer is the one that stands. */
  CLAIM,
  /** The detail is a line for the log. */
  NOTE_REFUSAL,
  /** The answer is whether any task has refused a copy. */
  WAS_REFUSED
}
