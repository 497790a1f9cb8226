// Stands in for a session's parser, and refuses what is not on the allow-lists of allowed.py.
// Spark parses a stored view with the same parser as it uses it, so what is checked is what runs.
// Spark's own Janino compiles this. Janino has no lambdas or generics.

import java.lang.reflect.*;
import java.util.*;
import java.util.regex.Pattern;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.*;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.internal.SessionState;
import org.apache.spark.sql.sources.DataSourceRegister;
import org.apache.spark.sql.types.DataType;
import scala.Option;
import scala.Product;
import scala.collection.Seq;

public class PlanGuard implements InvocationHandler {
    private static final Pattern PLACING = Pattern.compile("(?im)^(location$|path$|option\\.)");

    private final Set nodes, functions, formats;
    private final Object parser;
    private final SQLConf settings;

    public PlanGuard(String nodes, String functions) {
        this(words(nodes), words(functions), new HashSet(), null, null);
        Iterator sources = ServiceLoader.load(DataSourceRegister.class).iterator();
        while (sources.hasNext()) formats.add(lower(((DataSourceRegister) sources.next()).shortName()));
    }

    private PlanGuard(Set nodes, Set functions, Set formats, Object parser, SQLConf settings) {
        this.nodes = nodes;
        this.functions = functions;
        this.formats = formats;
        this.parser = parser;
        this.settings = settings;
    }

    // For the rest of the session's life. Spark has no other way to change the parser of one that exists.
    public void watch(SparkSession session) throws Exception {
        SessionState state = session.sessionState();
        if (Proxy.isProxyClass(state.sqlParser().getClass())) return;
        Object guarded = Proxy.newProxyInstance(
            ParserInterface.class.getClassLoader(),
            new Class[] {ParserInterface.class},
            new PlanGuard(nodes, functions, formats, state.sqlParser(), state.conf()));
        replace(org.apache.spark.sql.catalyst.catalog.SessionCatalog.class, "parser", state.catalog(), guarded);
        replace(SessionState.class, "sqlParser", state, guarded);
    }

    public Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
        // A view is parsed with the settings that it was stored with.
        if (arguments != null && SQLConf.get().variableSubstituteEnabled() && ("" + arguments[0]).contains("${")) {
            throw refusal("A variable, ${...},");
        }
        Object parsed;
        try {
            parsed = method.invoke(parser, arguments);
        } catch (InvocationTargetException failure) {
            throw failure.getCause();
        }
        if (parsed instanceof TreeNode) walk(parsed);
        return parsed;
    }

    // Through every field, since subqueries, CTEs and the plan under an EXPLAIN are no node's children.
    private void walk(Object root) {
        LinkedList left = new LinkedList();
        Map seen = new IdentityHashMap();
        for (left.add(root); !left.isEmpty(); ) {
            Object part = left.pop();
            if (part instanceof DataType || seen.put(part, part) != null) continue;
            scala.collection.Iterator inner;
            if (part instanceof TreeNode) check((TreeNode) part);
            if (part instanceof scala.collection.Iterable) inner = ((scala.collection.Iterable) part).iterator();
            else if (part instanceof Product) inner = ((Product) part).productIterator();
            else continue;
            while (inner.hasNext()) left.push(inner.next());
        }
    }

    private void check(TreeNode node) {
        // The parser makes a few nodes as anonymous subclasses.
        Class type = node.getClass().isAnonymousClass() ? node.getClass().getSuperclass() : node.getClass();
        String kind = type.getSimpleName().replace("$", "");
        if (!nodes.contains(kind) || !node.getClass().getName().startsWith("org.apache.spark.sql.")) {
            throw refusal("Spark's " + kind);
        }
        Product fields = (Product) node;
        for (int place = 0; place < fields.productArity(); place++) {
            checkField(kind, fields.productElementName(place), fields.productElement(place));
        }
        if (node instanceof UnresolvedFunction) {
            UnresolvedFunction call = (UnresolvedFunction) node;
            checkFunction(call.nameParts().mkString("."), call.arguments());
        } else if (node instanceof UnresolvedTableValuedFunction) {
            UnresolvedTableValuedFunction call = (UnresolvedTableValuedFunction) node;
            checkFunction(call.name().mkString("."), call.functionArgs());
        } else if (node instanceof UnresolvedGenerator) {
            checkFunction(((UnresolvedGenerator) node).name().unquotedString(), node.children());
        }
    }

    // Spark gives a field the same name in each node that has it.
    private void checkField(String kind, String field, Object value) {
        if (field.equals("multipartIdentifier") || kind.equals("UnresolvedIdentifier") && field.equals("nameParts")) {
            checkName((Seq) value, kind.equals("UnresolvedNamespace"));
        } else if (field.equals("location") && !isEmpty(value) || field.equals("external") && value.equals(true)) {
            throw refusal("A LOCATION, or an external table,");
        } else if (field.startsWith("serde") && !isEmpty(value)) {
            throw refusal("STORED AS or ROW FORMAT");
        } else if (field.equals("provider") && !isEmpty(value) && !lower(((Option) value).get()).equals("parquet")) {
            throw refusal("A new table that is not Parquet");
        } else if (field.equals("options") && hasOptions(value)) {
            throw refusal("Giving a table options");
        } else if (field.equals("isStreaming") && value.equals(true)) {
            throw refusal("A stream");
        } else if (field.equals("properties")) {
            String names = ((scala.collection.Map) value).keys().mkString("\n");
            if (PLACING.matcher(names).find()) throw refusal("A LOCATION or option");
        }
    }

    private void checkName(Seq parts, boolean isDatabase) {
        if (parts.size() < (isDatabase ? 1 : 2)) return;
        String first = (String) parts.head(), name = parts.mkString(".");
        // Spark takes FORMAT.NAME for a file when there is no such table, even if NAME is one word.
        boolean mayBeFile = !isDatabase && parts.size() == 2 && formats.contains(lower(first));
        if (mayBeFile || !parts.mkString("_").matches("\\w+")) {
            throw refusal("Reading the path " + name + " (for a table, write spark_catalog.DATABASE.TABLE)");
        }
        // The hub's grants do not reach into other catalogs.
        if (!first.equals("spark_catalog") && settings.contains("spark.sql.catalog." + first)) {
            throw refusal("The catalog " + first);
        }
    }

    private void checkFunction(String name, Seq arguments) {
        if (!functions.contains(lower(name))) throw refusal("The function " + name + " is misspelt, or");
        // A schema in JSON may name a class, or hold a pickle that PySpark would load.
        if (lower(name).matches("from_(json|csv)") && arguments.size() > 1 && !isDdl(arguments.apply(1))) {
            throw refusal("A schema for " + name + " that is not written as 'a INT, b STRING'");
        }
    }

    private static boolean isDdl(Object schema) {
        if (schema instanceof UnresolvedFunction) {
            return lower(((UnresolvedFunction) schema).nameParts().mkString(".")).matches("schema_of_(json|csv)");
        }
        return schema instanceof Literal && ("" + ((Literal) schema).value()).matches("(?s)\\s*[\\w`].*");
    }

    // The parser itself notes among a target's options that it is to be written.
    private static boolean hasOptions(Object options) {
        if (!(options instanceof Map)) return !isEmpty(options);
        return !Collections.singleton("__required_write_privileges__").containsAll(((Map) options).keySet());
    }

    private static boolean isEmpty(Object value) {
        return !((scala.collection.IterableOnce) value).iterator().hasNext();
    }

    private static SecurityException refusal(String what) {
        return new SecurityException("FORBIDDEN: " + what + " is only for those who may run code on this fabric. "
            + "Leave it out of the statement and its views, or ask an admin for `use` on the fabric.");
    }

    private static void replace(Class owner, String name, Object holder, Object value) throws Exception {
        Field field = owner.getDeclaredField(name);
        field.setAccessible(true);
        field.set(holder, value);
    }

    private static Set words(String text) {
        return new HashSet(Arrays.asList(text.trim().split("\\s+")));
    }

    private static String lower(Object text) {
        return text.toString().toLowerCase(Locale.ROOT);
    }
}
