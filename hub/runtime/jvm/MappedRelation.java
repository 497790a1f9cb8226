// A database's table in a plan. It asks for the source only when rows are wanted, and keeps nothing of the
// answer for EXPLAIN to show. Spark applies every filter again, so those that are sent need not be exact.
package weft;

import java.util.*;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.SQLContext;
import org.apache.spark.sql.sources.*;
import org.apache.spark.sql.types.StructType;

public class MappedRelation extends BaseRelation implements PrunedFilteredScan, InsertableRelation {
    private final SQLContext context;
    private final String id;
    private final StructType schema;

    public MappedRelation(SQLContext context, String id, StructType schema) {
        this.context = context;
        this.id = id;
        this.schema = schema;
    }

    public SQLContext sqlContext() { return context; }

    public StructType schema() { return schema; }

    public boolean needConversion() { return false; }

    public String toString() { return "MappedTable"; }

    public RDD buildScan(String[] wanted, Filter[] filters) {
        Mapped table = new Mapped(id, false);
        table.requireUnchanged(wanted);
        List selected = new ArrayList();
        String[] names = new String[Math.max(wanted.length, 1)], casts = new String[wanted.length];
        for (int n = 0; n < names.length; n++) {
            names[n] = "c" + n;
            selected.add((wanted.length == 0 ? "1" : table.of(wanted[n], "select")) + " AS " + names[n]);
        }
        for (int n = 0; n < wanted.length; n++) {
            String suffix = table.of(wanted[n], "suffix");
            // By its own name, which Spark shows when a value cannot be cast.
            String name = "`" + wanted[n].replace("`", "``") + "`";
            String value = suffix.isEmpty() ? name : name + " || '" + suffix + "'";
            casts[n] = "CAST(" + value + " AS " + schema.apply(wanted[n]).dataType().sql() + ")";
        }
        String query = "SELECT " + String.join(", ", (Iterable) selected) + " FROM " + table.get("quoted")
            + new Conditions(table).where(filters);
        Dataset rows = context.read().format("jdbc").options(table.options())
            .option("dbtable", "(" + query + ") weft").load();
        return rows.toDF(wanted.length == 0 ? names : wanted).selectExpr(casts).queryExecution().toRdd();
    }

    public void insert(Dataset rows, boolean overwrite) {
        new Insertion(id).run(rows, overwrite);
    }
}
