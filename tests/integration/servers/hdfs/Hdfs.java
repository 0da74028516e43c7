import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import org.apache.commons.io.FileUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.ha.HAServiceProtocol.RequestSource;
import org.apache.hadoop.ha.HAServiceProtocol.StateChangeRequestInfo;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;

/**
 * Two name nodes and a data node on loopback, with their files in the working folder. Arguments:
 * KEY=VALUE..., which give the addresses of the nodes 0 and 1 of the name service "lake".
 *
 * <p>It makes the node active whose number appears in the file "wanted", and then renames that to
 * "active".
 */
public class Hdfs {
  public static void main(String[] args) throws Exception {
    Configuration common = new HdfsConfiguration();
    for (String arg : args) {
      common.set(arg.split("=", 2)[0], arg.split("=", 2)[1]);
    }
    common.set("fs.defaultFS", "hdfs://lake");
    common.set("hadoop.tmp.dir", new File("data").getAbsolutePath());
    common.set("dfs.namenode.shared.edits.dir", new File("edits").toURI().toString());
    common.set("dfs.namenode.edits.noeditlogchannelflush", "true");
    common.set("dfs.client.block.write.locateFollowingBlock.initial.delay.ms", "10");
    common.set("dfs.client.block.write.locateFollowingBlock.retries", "15");
    common.set("dfs.ls.limit", "4"); // So that listings have several pages.
    common.set("dfs.datanode.hostname", "127.0.0.1");
    for (String key : new String[] {"address", "http.address", "ipc.address"}) {
      common.set("dfs.datanode." + key, "127.0.0.1:0");
    }
    DefaultMetricsSystem.setMiniClusterMode(true);

    NameNode.format(forNode(common, 0));
    FileUtils.copyDirectory(new File("name0"), new File("name1"));
    NameNode[] nodes = new NameNode[2];
    for (int i = 0; i < nodes.length; i++) {
      nodes[i] = NameNode.createNameNode(new String[0], forNode(common, i));
    }
    DataNode.createDataNode(new String[0], common);
    for (NameNode node : nodes) {
      while (node.getNamesystem().getNumLiveDataNodes() == 0) {
        Thread.sleep(50);
      }
    }

    var request = new StateChangeRequestInfo(RequestSource.REQUEST_BY_USER);
    for (Path wanted = Path.of("wanted"); ; Thread.sleep(20)) {
      if (Files.exists(wanted)) {
        int active = Integer.parseInt(Files.readString(wanted));
        nodes[1 - active].getRpcServer().transitionToStandby(request);
        nodes[active].getRpcServer().transitionToActive(request);
        Files.move(wanted, Path.of("active"), StandardCopyOption.REPLACE_EXISTING);
      }
    }
  }

  static Configuration forNode(Configuration common, int number) {
    Configuration own = new Configuration(common);
    own.set("dfs.nameservice.id", "lake");
    own.set("dfs.ha.namenode.id", Integer.toString(number));
    own.set("dfs.namenode.name.dir", new File("name" + number).toURI().toString());
    return own;
  }
}
