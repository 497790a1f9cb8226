"""Each Thrift method that is served. Any other gets UNKNOWN_METHOD."""

from hub.hms_thrift import database_calls, other_calls, partition_calls, table_calls

CALLS = database_calls.CALLS | table_calls.CALLS | partition_calls.CALLS | other_calls.CALLS

# These check the caller's token in the statement that finds the table or database, and so save a round trip.
CHECK_THEIR_TOKEN = {"get_database", "get_database_req", "get_table", "get_table_req", *partition_calls.READS}
