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

  long[] encode() {
    return new long[] {content.length, content.hash, serialized.length, serialized.hash};
  }

  static Seal decode(long[] words) {
    return new Seal(new Fingerprint(words[0], words[1]), new Fingerprint(words[2], words[3]));
  }
}
