// A mapped table with its source, as the hub gives it to this task: see workflows/jdbc.py and asking.py.
package weft;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.*;
import java.net.*;
import java.nio.channels.*;
import java.sql.*;
import java.util.*;

class Mapped {
    private final Map table;
    private final Map columns = new HashMap();

    Mapped(String id, boolean toWrite) {
        Map body = new HashMap(), question = new HashMap();
        body.put("table", id);
        body.put("to_write", Boolean.valueOf(toWrite));
        question.put("ask", "jdbc_table");
        question.put("body", body);
        Map reply = ask(question);
        if (!reply.containsKey("answer")) throw new Refusal((String) reply.get("message"));
        table = (Map) reply.get("answer");
        for (Object column : (List) table.get("columns")) columns.put(((Map) column).get("name"), column);
    }

    String get(String key) { return (String) table.get(key); }

    boolean is(String dialect) { return get("dialect").equals(dialect); }

    Map options() { return (Map) table.get("options"); }

    boolean has(String column) { return columns.containsKey(column); }

    String of(String column, String key) {
        if (!has(column)) throw outdated("has no mapped column " + column);
        return (String) ((Map) columns.get(column)).get(key);
    }

    // A cast from another type could round or cut values unseen.
    void requireUnchanged(String[] used) {
        Map types;
        try {
            Connection connection = Database.connect(options());
            try {
                types = Database.typesOf(connection, get("quoted"));
            } finally {
                connection.close();
            }
        } catch (SQLException error) {
            throw failure("cannot be opened", error);
        }
        for (String column : used) {
            String name = of(column, "remote_name"), type = of(column, "remote_type");
            if (!types.containsKey(name)) throw outdated("has lost its column " + name + " in the database");
            if (!type.equals(types.get(name))) {
                Object now = types.get(name);
                throw outdated("has a column " + name + " that was " + type + " and is now " + now);
            }
        }
    }

    Refusal failure(String what, SQLException error) {
        // A batch's own message repeats the whole statement.
        SQLException first = error.getNextException() == null ? error : error.getNextException();
        return new Refusal(
            get("name") + " " + what + " in the source " + get("source") + ": " + first.getMessage());
    }

    private Refusal outdated(String what) {
        return new Refusal(get("name") + " " + what + ". Refresh it with `weft source register`.");
    }

    private static Map ask(Map question) {
        String socket = System.getenv("WEFT_ASKS");
        if (socket == null) throw new Refusal("Only a task or query on an agent can use a database's table.");
        try {
            SocketChannel channel = SocketChannel.open(UnixDomainSocketAddress.of(socket));
            try {
                ObjectMapper json = new ObjectMapper();
                byte[] sent = (json.writeValueAsString(question) + "\n").getBytes("UTF-8");
                Channels.newOutputStream(channel).write(sent);
                String line = new BufferedReader(Channels.newReader(channel, "UTF-8")).readLine();
                if (line == null) throw new EOFException();
                return (Map) json.readValue(line, Map.class);
            } finally {
                channel.close();
            }
        } catch (IOException error) {
            throw new Refusal("The agent does not answer for this task any more: " + error);
        }
    }

    // PySpark shows this class's message alone.
    static class Refusal extends IllegalArgumentException {
        Refusal(String message) { super(message); }
    }
}
