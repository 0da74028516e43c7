package caulk.spark;

/** What is known of one partition. As a claim, it is what a task found in one copy. */
final class Seal {
  static final Seal NONE = new Seal(Fingerprint.NONE, Fingerprint.NONE);

  /** Once set, this never changes. */
  final Fingerprint content;

  /**
   * Where the content is of rows: serialized bytes that were seen to hold them, or none. A spilled
   * or remote copy with these bytes need not be deserialized to be judged.
   */
  final Fingerprint serialized;

  Seal(Fingerprint content, Fingerprint serialized) {
    this.content = content;
    this.serialized = serialized;
  }

  /** The first claim stands. One that agrees with it can add its serialized form. */
  Seal after(Seal claim) {
    boolean adds = content.equals(claim.content) && !claim.serialized.isNone();
    return content.isNone() || adds ? claim : this;
  }

  long[] encode(int rdd, int partition) {
    return new long[] {
      rdd, partition, content.length, content.hash, serialized.length, serialized.hash
    };
  }

  static int rddOf(long[] message) {
    return (int) message[0];
  }

  static int partitionOf(long[] message) {
    return (int) message[1];
  }

  static Seal decode(long[] message) {
    return new Seal(
        new Fingerprint(message[2], message[3]), new Fingerprint(message[4], message[5]));
  }
}
