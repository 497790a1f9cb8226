from tiers import tier_of


def tiered(spending, *, gold_from):
    return spending.withColumn("tier", tier_of(spending.spent, gold_from))
