// Takes over the provider that the metastore names for tables that are mapped to a database.
// Every Spark compiles this class as it starts, so the others wait until they are needed.
package weft;

import java.io.File;
import java.nio.file.*;
import org.apache.spark.sql.SQLContext;
import org.apache.spark.sql.execution.datasources.jdbc.JdbcRelationProvider;
import org.apache.spark.sql.sources.*;
import org.apache.spark.sql.types.StructType;
import org.codehaus.janino.ClassLoaderIClassLoader;

public class MappedTables extends JdbcRelationProvider implements SchemaRelationProvider {
    private static final String ID_OPTION = "weft.table", CONF = System.getenv("SPARK_CONF_DIR");
    private static boolean isComplete;

    // Spark prefers a registered short name to the class of that name.
    public static void announce() throws Exception {
        Path services = Files.createDirectories(Paths.get(CONF, "META-INF", "services"));
        Files.write(services.resolve(DataSourceRegister.class.getName()), "weft.MappedTables".getBytes());
    }

    public static synchronized void compileTheRest() throws Exception {
        if (isComplete) return;
        org.codehaus.janino.Compiler compiler = new org.codehaus.janino.Compiler();
        compiler.setIClassLoader(new ClassLoaderIClassLoader(MappedTables.class.getClassLoader()));
        compiler.setDestinationDirectory(new File(CONF), true);
        compiler.compile(new File(CONF, "weft-later").listFiles());
        isComplete = true;
    }

    public String shortName() {
        return JdbcRelationProvider.class.getName();
    }

    public BaseRelation createRelation(
        SQLContext context, scala.collection.immutable.Map options, StructType schema
    ) {
        if (!options.contains(ID_OPTION)) return createRelation(context, options);
        try {
            compileTheRest();
            Object[] arguments = {context, options.get(ID_OPTION).get(), schema};
            Class relation = Class.forName("weft.MappedRelation");
            return (BaseRelation) relation.getConstructors()[0].newInstance(arguments);
        } catch (Exception error) {
            throw new IllegalStateException("Weft cannot open a database's table on this Spark.", error);
        }
    }
}
