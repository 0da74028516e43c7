import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.SplittableRandom;

/** Every choice of a history, drawn from its seed. */
final class Dice {
  /** A step and its odds. The step gives false if the table offers it nothing to work on. */
  record Option(int weight, Step step) {}

  interface Step {
    boolean run() throws Exception;
  }

  private static final int MAX_DRAWS = 50;

  private final SplittableRandom random;

  Dice(long seed) {
    random = new SplittableRandom(seed);
  }

  int between(int least, int most) {
    return random.nextInt(least, most + 1);
  }

  boolean percent(int odds) {
    return random.nextInt(100) < odds;
  }

  <T> T pick(List<T> items) {
    return items.get(random.nextInt(items.size()));
  }

  /** From one to {@code most} of the items, or none if there are none. */
  <T> List<T> some(Collection<T> items, int most) {
    List<T> left = new ArrayList<>(items);
    List<T> taken = new ArrayList<>();
    for (int wanted = between(1, most); wanted > 0 && !left.isEmpty(); wanted--) {
      taken.add(left.remove(random.nextInt(left.size())));
    }
    return taken;
  }

  static Option odds(int weight, Step step) {
    return new Option(weight, step);
  }

  /** Draws until a step has run. */
  void runOne(Option... options) throws Exception {
    int total = List.of(options).stream().mapToInt(Option::weight).sum();
    for (int draw = 0; draw < MAX_DRAWS; draw++) {
      int left = random.nextInt(total);
      int index = 0;
      while (left >= options[index].weight()) {
        left -= options[index++].weight();
      }
      if (options[index].step().run()) {
        return;
      }
    }
    throw new IllegalStateException("no step applies");
  }
}
