"""Each Thrift method that is served. Any other gets UNKNOWN_METHOD."""

from hub.hms_thrift import database_calls, other_calls, partition_calls, table_calls

CALLS = database_calls.CALLS | table_calls.CALLS | partition_calls.CALLS | other_calls.CALLS

# These fail if the caller's token has ended, by the first statement that they run, and so save a round trip.
CHECK_THEIR_TOKEN = {
    *("get_database", "get_database_req", "get_table", "get_table_req"),
    *("create_table", "create_table_with_environment_context"),
    *partition_calls.READS,
}
