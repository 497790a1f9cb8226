// Asks the hub, before a command runs, whether its table may be written: Spark writes files first, and tells
// the metastore afterwards. As a strategy of the planner it sees each command with its names resolved,
// whether that came from a script, EXECUTE IMMEDIATE or IDENTIFIER(), and it plans nothing itself.
// Spark's own Janino compiles this. Janino has no lambdas or generics.

import com.fasterxml.jackson.databind.*;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.*;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.*;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.analysis.*;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.plans.logical.*;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.execution.SparkStrategy;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import scala.Option;
import scala.Product;
import scala.collection.immutable.*;

public class WriteGuard extends SparkStrategy {
    // These write no file themselves. The metastore judges what they ask of it.
    private static final String NO_FILES = "(Show|Describe|Explain|Cache|Uncache|Refresh|Noop|DropTable).*"
        + "|.*(View|Database|Namespace).*|AlterTableRenameCommand";
    private static final ObjectMapper JSON = new ObjectMapper();

    private SparkSession session;
    private String socket;
    private boolean isRestricted;

    public void watch(SparkSession session, String socket, boolean isRestricted) {
        scala.collection.Seq others = session.experimental().extraStrategies();
        if (others.nonEmpty() && others.head() instanceof WriteGuard) return;
        WriteGuard guard = new WriteGuard();
        guard.session = session;
        guard.socket = socket;
        guard.isRestricted = isRestricted;
        session.experimental().extraStrategies_$eq(new $colon$colon(guard, others.toList()));
    }

    public Seq apply(LogicalPlan plan) {
        String kind = plan.getClass().getSimpleName();
        if (plan instanceof Command && !kind.matches(NO_FILES)) {
            String table = targetOf((Product) plan);
            // With no table, this one is the inner half of a CREATE TABLE AS, which has been judged.
            boolean isUnderstood = (table != null || kind.equals("InsertIntoHadoopFsRelationCommand"))
                && plan.getClass().getName().matches("org\\.apache\\.spark\\.sql\\.(catalyst|execution|hive)\\..*");
            if (isRestricted && !isUnderstood) {
                throw new SecurityException("FORBIDDEN: Weft cannot tell what " + kind + " writes, so that is "
                    + "only for those who may run code on this fabric. Ask an admin for `use` on the fabric.");
            }
            try {
                if (table != null) ask(table);
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        }
        return Nil$.MODULE$;
    }

    // The plans after a command's first field are what it reads.
    private String targetOf(Product command) {
        for (int place = 0; place < command.productArity(); place++) {
            Object field = command.productElement(place);
            String name = place > 0 && field instanceof LogicalPlan ? null : nameOf(field);
            if (name != null) return name;
        }
        return null;
    }

    private String nameOf(Object thing) {
        if (thing instanceof Option) return ((Option) thing).isEmpty() ? null : nameOf(((Option) thing).get());
        if (thing instanceof LogicalRelation) return nameOf(((LogicalRelation) thing).catalogTable());
        if (thing instanceof CatalogTable) return nameOf(((CatalogTable) thing).identifier());
        if (thing instanceof TableIdentifier) {
            TableIdentifier table = (TableIdentifier) thing;
            if (table.database().isEmpty()) return session.catalog().currentDatabase() + "." + table.table();
            return table.database().get() + "." + table.table();
        }
        if (thing instanceof ResolvedTable || thing instanceof ResolvedIdentifier) {
            return nameIn(((Product) thing).productElement(0), ((Product) thing).productElement(1));
        }
        if (thing instanceof DataSourceV2Relation) {
            DataSourceV2Relation relation = (DataSourceV2Relation) thing;
            if (relation.catalog().isEmpty() || relation.identifier().isEmpty()) return null;
            return nameIn(relation.catalog().get(), relation.identifier().get());
        }
        return null;
    }

    // Null for another catalog's table, and for a folder that a format passes off as one.
    private static String nameIn(Object catalog, Object identifier) {
        Identifier table = (Identifier) identifier;
        boolean isOurs = ((CatalogPlugin) catalog).name().equals("spark_catalog") && table.namespace().length == 1;
        return isOurs && !table.name().contains("/") ? table.namespace()[0] + "." + table.name() : null;
    }

    // As asking.py does.
    private void ask(String table) throws IOException {
        ObjectNode question = JSON.createObjectNode().put("ask", "write");
        question.putObject("body").put("table", table);
        JsonNode reply;
        SocketChannel line = SocketChannel.open(UnixDomainSocketAddress.of(socket));
        try {
            Channels.newOutputStream(line).write((question + "\n").getBytes("UTF-8"));
            reply = JSON.readTree(new BufferedReader(Channels.newReader(line, "UTF-8")).readLine());
        } finally {
            line.close();
        }
        if (!reply.has("answer")) {
            throw new SecurityException(reply.get("code").asText() + ": " + reply.get("message").asText());
        }
    }
}
