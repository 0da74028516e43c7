package caulk.spark;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.apache.xbean.asm9.ClassReader;
import org.apache.xbean.asm9.ClassVisitor;
import org.apache.xbean.asm9.MethodVisitor;
import org.apache.xbean.asm9.Opcodes;

/**
 * Refuses a Spark that this jar does not fit, at start-up rather than in some later task.
 *
 * <p>The jar calls methods that are private to Spark, which a release or a vendor may change. No
 * list of them is kept: they are read from the jar's own bytecode, and each is resolved.
 */
final class SparkCheck {
  private static final List<String> RELEASES = Arrays.asList("3.5", "4.0", "4.1", "4.2", "4.3");
  private static final String OWN_PACKAGE = "caulk/spark/";
  private static final ClassLoader LOADER = SparkCheck.class.getClassLoader();

  private final Set<String> seen = new HashSet<>();
  private final Deque<String> unread = new ArrayDeque<>();
  private final Set<String> missing = new TreeSet<>();

  private SparkCheck() {}

  /** Throws {@link UnsupportedOperationException}, which names the version and what it lacks. */
  static void require(String version) {
    if (RELEASES.stream().noneMatch(release -> version.startsWith(release + "."))) {
      throw refusal(version, "it knows " + String.join(", ", RELEASES));
    }
    Set<String> missing = new SparkCheck().findMissing();
    if (!missing.isEmpty()) {
      throw refusal(version, "this build lacks " + String.join(", ", missing));
    }
  }

  private static UnsupportedOperationException refusal(String version, String reason) {
    return new UnsupportedOperationException(
        String.format(
            "caulk cannot seal checkpoints on Spark %s: %s. To run unsealed, set %s=false.",
            version, reason, SealPlugin.ENABLED));
  }

  private Set<String> findMissing() {
    reach(OWN_PACKAGE + "SealPlugin");
    reach(OWN_PACKAGE + "SealExtension");
    while (!unread.isEmpty()) {
      read(unread.remove());
    }
    try {
      RemoteCopies.resolveSeqMethods();
    } catch (NoSuchMethodException | LinkageError absent) {
      missing.add(absent.getMessage());
    }
    return missing;
  }

  private void reach(String className) {
    if (className.startsWith(OWN_PACKAGE) && seen.add(className)) {
      unread.add(className);
    }
  }

  private void read(String className) {
    MethodVisitor calls =
        new MethodVisitor(Opcodes.ASM9) {
          @Override
          public void visitMethodInsn(
              int opcode, String owner, String name, String descriptor, boolean isInterface) {
            reach(owner);
            boolean isJdk = owner.startsWith("java/") || owner.startsWith("[");
            if (!isJdk && !resolves(opcode, owner, name, descriptor)) {
              missing.add(owner.replace('/', '.') + "." + name);
            }
          }
        };
    ClassVisitor methods =
        new ClassVisitor(Opcodes.ASM9) {
          @Override
          public MethodVisitor visitMethod(
              int access, String name, String descriptor, String signature, String[] exceptions) {
            return calls;
          }
        };
    try (InputStream bytecode = LOADER.getResourceAsStream(className + ".class")) {
      new ClassReader(bytecode).accept(methods, ClassReader.SKIP_DEBUG);
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  /** Our own classes are looked at too, since they inherit methods from Spark's. */
  private static boolean resolves(int opcode, String owner, String name, String descriptor) {
    try {
      Class<?> type = Class.forName(owner.replace('/', '.'), false, LOADER);
      MethodType signature = MethodType.fromMethodDescriptorString(descriptor, LOADER);
      if (name.equals("<init>")) {
        type.getDeclaredConstructor(signature.parameterArray());
      } else if (opcode == Opcodes.INVOKESTATIC) {
        MethodHandles.lookup().findStatic(type, name, signature);
      } else {
        MethodHandles.lookup().findVirtual(type, name, signature);
      }
      return true;
    } catch (IllegalAccessException hidden) {
      return owner.startsWith(OWN_PACKAGE);
    } catch (ReflectiveOperationException | TypeNotPresentException | LinkageError absent) {
      return false;
    }
  }
}
