import java.net.InetSocketAddress;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.http.UriCompliance;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.Server;

/** Serves Iceberg's REST servlet on a loopback port, which it prints. The argument is a scratch directory. */
public class RestCatalog {
    public static void main(String[] args) throws Exception {
        var catalog = new JdbcCatalog();
        catalog.setConf(new Configuration());
        catalog.initialize("java", Map.of(
                "uri", "jdbc:sqlite:" + args[0] + "/catalog.db",
                "warehouse", "file://" + args[0] + "/warehouse",
                "jdbc.schema-version", "V1"));

        var server = new Server(new InetSocketAddress("127.0.0.1", 0));
        var context = new ServletContextHandler();
        context.addServlet(new RESTCatalogServlet(new RESTCatalogAdapter(catalog)), "/*");
        server.setHandler(context);
        // The protocol separates the levels of a namespace with %1F.
        context.getServletHandler().setDecodeAmbiguousURIs(true);
        server.getConnectors()[0].getConnectionFactory(HttpConnectionFactory.class)
                .getHttpConfiguration().setUriCompliance(UriCompliance.UNSAFE);
        server.start();
        System.out.println(server.getURI().getPort());
        System.in.read();
        server.stop();
    }
}
