// Connections. Spark's own Janino compiles this folder, and has no lambdas or generics.
package weft;

import java.sql.*;
import java.util.*;
import org.apache.spark.sql.execution.datasources.jdbc.DriverRegistry;

public class Database {
    private static final List SPARKS_OWN =
        Arrays.asList("url driver preferTimestampNTZ fetchsize".split(" "));

    // The options are those of Spark's jdbc format.
    public static Connection connect(Map options) throws SQLException {
        String url = (String) options.get("url"), driver = (String) options.get("driver");
        try {
            if (driver == null) DriverManager.getDriver(url); else DriverRegistry.register(driver);
        } catch (Exception missing) {
            throw new SQLException(
                "This agent has no JDBC driver " + (driver == null ? "for that address" : driver)
                + ". Name its jar in the agent's WEFT_JDBC_DRIVERS"
                + (driver == null ? " and its class in the source" : "")
                + ", or install Debian's libpostgresql-jdbc-java or libmariadb-java for those two. "
                + "Then restart the agent.");
        }
        Properties properties = new Properties();
        properties.putAll(options);
        properties.keySet().removeAll(SPARKS_OWN);
        return DriverManager.getConnection(url, properties);
    }

    // Each column's type by its name, in order.
    public static Map typesOf(Connection connection, String quotedTable) throws SQLException {
        Statement statement = connection.createStatement();
        try {
            ResultSetMetaData columns =
                statement.executeQuery("SELECT * FROM " + quotedTable + " WHERE 1 = 0").getMetaData();
            Map types = new LinkedHashMap();
            for (int n = 1; n <= columns.getColumnCount(); n++) {
                boolean isDecimal = columns.getColumnTypeName(n).matches("(?i)(decimal|numeric).*");
                String digits = isDecimal && columns.getPrecision(n) > 0
                    ? "(" + columns.getPrecision(n) + "," + columns.getScale(n) + ")" : "";
                types.put(columns.getColumnLabel(n), columns.getColumnTypeName(n) + digits);
            }
            return types;
        } finally {
            statement.close();
        }
    }
}
