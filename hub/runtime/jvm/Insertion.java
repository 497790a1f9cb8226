// Writes rows in one transaction from the driver. So a failure changes nothing, and the table itself stays,
// with its indexes and grants: Spark's own overwrite would drop it.
package weft;

import java.math.BigDecimal;
import java.sql.*;
import java.util.*;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

class Insertion {
    // The driver holds so many rows at a time.
    private static final int BATCH = 10000;

    private final String id;
    private final Mapped table;

    Insertion(String id) {
        this.id = id;
        this.table = new Mapped(id, true);
    }

    void run(Dataset given, boolean overwrite) {
        String[] columns = given.columns();
        table.requireUnchanged(columns);
        // Computed first: they may come from this very table, and no lock should wait for Spark.
        Dataset rows = given.localCheckpoint();
        long count = rows.count();
        if (count > BATCH) rows = rows.repartition((int) (count / BATCH) + 1);
        try {
            Connection connection = Database.connect(table.options());
            try {
                requireTransactions(connection);
                connection.setAutoCommit(false);
                write(connection, rows, columns, overwrite);
            } finally {
                connection.close();
            }
        } catch (SQLException error) {
            throw table.failure("was not written", error);
        }
    }

    private void write(Connection connection, Dataset rows, String[] columns, boolean overwrite)
        throws SQLException {
        boolean isCommitted = false;
        try {
            if (overwrite) clear(connection);
            List names = new ArrayList();
            for (String column : columns) names.add(table.of(column, "quoted"));
            PreparedStatement insert = connection.prepareStatement(
                "INSERT INTO " + table.get("quoted") + " (" + String.join(", ", (Iterable) names)
                + ") VALUES (?" + ", ?".repeat(columns.length - 1) + ")");
            long sent = 0;
            for (Iterator each = rows.toLocalIterator(); each.hasNext(); ) {
                Row row = (Row) each.next();
                for (int n = 0; n < columns.length; n++) set(insert, row, n, columns[n]);
                insert.addBatch();
                if (++sent % BATCH == 0) insert.executeBatch();
            }
            insert.executeBatch();
            // This fails if the task has lost its lease or its grant meanwhile.
            new Mapped(id, true);
            connection.commit();
            isCommitted = true;
        } finally {
            // Some drivers commit on closing.
            if (!isCommitted && !connection.isClosed()) connection.rollback();
        }
    }

    private void clear(Connection connection) throws SQLException {
        String schema = table.get("remote_schema");
        String catalog = table.is("mysql") && schema != null ? schema : connection.getCatalog();
        ResultSet keys = connection.getMetaData().getExportedKeys(catalog, schema, table.get("remote_table"));
        while (keys.next()) {
            int rule = keys.getInt("DELETE_RULE");
            if (rule != DatabaseMetaData.importedKeyNoAction
                && rule != DatabaseMetaData.importedKeyRestrict) {
                throw new SQLException("deleting its rows would change " + keys.getString("FKTABLE_NAME")
                    + " too, by a foreign key. Append to it, or write another table.");
            }
        }
        Statement statement = connection.createStatement();
        // Else two overwrites at once would both keep their rows. Readers are not held up.
        String lock = "LOCK TABLE " + table.get("quoted") + " IN EXCLUSIVE MODE";
        if (table.is("postgresql")) statement.execute(lock);
        statement.execute("DELETE FROM " + table.get("quoted"));
    }

    private void requireTransactions(Connection connection) throws SQLException {
        if (!table.is("mysql")) return;
        PreparedStatement query = connection.prepareStatement(
            "SELECT engine FROM information_schema.tables JOIN information_schema.engines USING (engine) "
            + "WHERE table_schema = coalesce(?, database()) AND table_name = ? AND transactions <> 'YES'");
        query.setString(1, table.get("remote_schema"));
        query.setString(2, table.get("remote_table"));
        ResultSet engine = query.executeQuery();
        if (engine.next()) {
            throw new SQLException(engine.getString(1) + " cannot undo a failed write. Use InnoDB.");
        }
    }

    private void set(PreparedStatement insert, Row row, int n, String column) throws SQLException {
        Object value = row.get(n);
        String time = Conditions.timeText(table, value);
        if (time != null) {
            insert.setString(n + 1, time);
        } else if (value instanceof scala.collection.Seq) {
            // PostgreSQL names an array's type as its elements', after an underscore.
            String type = table.of(column, "remote_type").replaceFirst("^_", "");
            Object[] elements = row.getList(n).toArray();
            for (int k = 0; k < elements.length; k++) {
                String text = Conditions.timeText(table, elements[k]);
                if (text != null) elements[k] = text;
            }
            insert.setArray(n + 1, insert.getConnection().createArrayOf(type, elements));
        } else if (value instanceof BigDecimal && table.of(column, "remote_type").equals("numeric")) {
            // With no scale of its own, the column would keep Spark's 18 places.
            insert.setBigDecimal(n + 1, ((BigDecimal) value).stripTrailingZeros());
        } else {
            insert.setObject(n + 1, value);
        }
    }
}
