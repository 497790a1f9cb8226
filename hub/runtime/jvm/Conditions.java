// Spark's filters in the database's SQL. One that could leave out a wanted row there is not sent.
package weft;

import java.math.BigDecimal;
import java.time.*;
import java.time.format.DateTimeFormatter;
import java.util.*;
import org.apache.spark.sql.sources.*;

class Conditions {
    private static final int LONGEST_LIST = 1000;
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSSSSS");

    private final Mapped table;

    Conditions(Mapped table) { this.table = table; }

    String where(Filter[] filters) {
        List sent = new ArrayList();
        for (Filter filter : filters) {
            String condition = of(filter);
            if (condition != null) sent.add(condition);
        }
        return sent.isEmpty() ? "" : " WHERE " + String.join(" AND ", (Iterable) sent);
    }

    // A moment as text that PostgreSQL and MySQL read whatever the JVM's zone is. Null for anything else.
    static String timeText(Mapped table, Object value) {
        if (!table.is("postgresql") && !table.is("mysql")) return null;
        if (value instanceof java.sql.Date) return value.toString();
        if (value instanceof LocalDate) return value.toString();
        if (value instanceof LocalDateTime) return TIME.format((LocalDateTime) value);
        if (value instanceof java.sql.Timestamp) value = ((java.sql.Timestamp) value).toInstant();
        if (!(value instanceof Instant)) return null;
        return TIME.format(((Instant) value).atOffset(ZoneOffset.UTC)) + (table.is("mysql") ? "" : "+00");
    }

    private String of(Filter filter) {
        if (filter instanceof And) {
            String left = of(((And) filter).left()), right = of(((And) filter).right());
            return left == null ? right : right == null ? left : "(" + left + " AND " + right + ")";
        }
        if (filter instanceof Or) {
            String left = of(((Or) filter).left()), right = of(((Or) filter).right());
            return left == null || right == null ? null : "(" + left + " OR " + right + ")";
        }
        if (filter.references().length != 1) return null;
        String name = filter.references()[0];
        if (!table.has(name) || table.of(name, "compares").equals("none")) return null;
        String column = table.of(name, "quoted");
        if (filter instanceof IsNotNull) return column + " IS NOT NULL";
        if (filter instanceof IsNull) return column + " IS NULL";
        if (filter instanceof EqualTo) return compared(column, "=", ((EqualTo) filter).value());
        if (filter instanceof In) return among(column, ((In) filter).values());
        if (filter instanceof StringStartsWith) {
            String start = ((StringStartsWith) filter).value();
            return start.matches(".*[%_\\[].*") ? null : compared(column, "LIKE", start + "%");
        }
        if (!table.of(name, "compares").equals("all")) return null;
        if (filter instanceof LessThan) return compared(column, "<", ((LessThan) filter).value());
        if (filter instanceof LessThanOrEqual) {
            return compared(column, "<=", ((LessThanOrEqual) filter).value());
        }
        if (filter instanceof GreaterThan) return compared(column, ">", ((GreaterThan) filter).value());
        if (filter instanceof GreaterThanOrEqual) {
            return compared(column, ">=", ((GreaterThanOrEqual) filter).value());
        }
        Filter negated = filter instanceof Not ? ((Not) filter).child() : null;
        String condition = negated instanceof EqualTo || negated instanceof In ? of(negated) : null;
        return condition == null ? null : "NOT (" + condition + ")";
    }

    private String compared(String column, String sign, Object value) {
        String literal = literal(value);
        return literal == null ? null : column + " " + sign + " " + literal;
    }

    private String among(String column, Object[] values) {
        List literals = new ArrayList();
        for (Object value : values) literals.add(literal(value));
        if (values.length == 0 || values.length > LONGEST_LIST || literals.contains(null)) return null;
        return column + " IN (" + String.join(", ", (Iterable) literals) + ")";
    }

    private String literal(Object value) {
        if (value instanceof BigDecimal) return ((BigDecimal) value).toPlainString();
        if (value instanceof Number) return value.toString();
        if (value instanceof Boolean) return table.is("postgresql") ? value.toString() : null;
        if (value instanceof String) {
            // Databases differ on backslashes, and on letters that a column's character set lacks.
            String plain = table.is("postgresql") ? "[^\\\\\\p{Cntrl}]+" : "[ -\\[\\]-~]+";
            return ((String) value).matches(plain) ? "'" + ((String) value).replace("'", "''") + "'" : null;
        }
        // Calendars differ before 1583, and zones had odd offsets until about 1900.
        String time = timeText(table, value);
        return time != null && time.matches("(19[1-9]|[2-9]\\d\\d)\\d-.*") ? "'" + time + "'" : null;
    }
}
