import java.net.InetSocketAddress;
import java.util.Map;
import javax.security.sasl.Sasl;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.metastore.IHMSHandler;
import org.apache.hadoop.hive.metastore.RetryingHMSHandler;
import org.apache.hadoop.hive.metastore.TUGIBasedProcessor;
import org.apache.hadoop.hive.metastore.api.ThriftHiveMetastore;
import org.apache.hadoop.hive.metastore.txn.TxnDbUtil;
import org.apache.hadoop.hive.metastore.txn.TxnUtils;
import org.apache.hadoop.hive.shims.ShimLoader;
import org.apache.hadoop.hive.thrift.TUGIContainingTransport;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.thrift.TProcessor;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;
import org.apache.thrift.transport.TTransportFactory;

/**
 * Hive 2.3's metastore, put together as its own main does, which would listen on every address.
 * Arguments: KEYTAB PRINCIPAL, three ports that demand Kerberos with auth, auth-int and auth-conf,
 * and one without it. Hive's settings are system properties.
 */
public class Hive2 {
  public static void main(String[] args) throws Exception {
    HiveConf conf = new HiveConf();
    conf.set("hadoop.security.authentication", "kerberos");
    UserGroupInformation.setConfiguration(conf);
    var kerberos = ShimLoader.getHadoopThriftAuthBridge().createServer(args[0], args[1]);
    TxnDbUtil.prepDb(conf);
    IHMSHandler handler =
        RetryingHMSHandler.getProxy(conf, new HiveMetaStore.HMSHandler("test", conf, false), false);

    int next = 2;
    for (String protection : new String[] {"auth", "auth-int", "auth-conf"}) {
      serve(
          args[next++],
          kerberos.createTransportFactory(Map.of(Sasl.QOP, protection, Sasl.SERVER_AUTH, "true")),
          kerberos.wrapProcessor(new ThriftHiveMetastore.Processor<>(handler)));
    }
    serve(args[next], new TUGIContainingTransport.Factory(), new TUGIBasedProcessor<>(handler));

    var locks = TxnUtils.getTxnStore(conf);
    while (true) {
      Thread.sleep(1000);
      locks.performTimeOuts();
    }
  }

  static void serve(String port, TTransportFactory transports, TProcessor processor)
      throws Exception {
    var socket = new TServerSocket(new InetSocketAddress("127.0.0.1", Integer.parseInt(port)));
    var settings = new TThreadPoolServer.Args(socket).transportFactory(transports);
    new Thread(new TThreadPoolServer(settings.processor(processor))::serve).start();
  }
}
