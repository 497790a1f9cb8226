"""Shared by all of the project's Python steps."""

from pyspark.sql.functions import when


def tier_of(spent, gold_from):
    return when(spent >= gold_from, "gold").when(spent > 0, "regular").otherwise("prospect")
