import pytest

from hub.errors import Invalid, LimitExceeded
from hub.workflows.streams.views import compile_view

COLUMNS = {"at": "timestamp", "url": "string", "ms": "int", "geo": "struct<country:string>"}
REFUSED = r"""
SELECT count(DISTINCT url) FROM web.hits | exact DISTINCT does not merge.*approx_count_distinct
SELECT median(ms) FROM web.hits | needs all the values.*bucket
SELECT percentile_approx(ms, 0.9) FROM web.hits | needs all the values
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY ms) FROM web.hits | does not merge
SELECT first(url) FROM web.hits | order in which facts are read.*min or max
SELECT last(url) IGNORE NULLS FROM web.hits | does not merge
SELECT collect_set(url) FROM web.hits | grows with the facts
SELECT stddev(ms) FROM web.hits | sum\(x \* x\)
SELECT theta_sketch_agg(ms) FROM web.hits | does not merge
SELECT sum(count(*)) OVER () FROM web.hits | window function
SELECT max(count(*)) FROM web.hits | cannot hold another
SELECT count(*) FROM web.hits JOIN web.pages USING (url) | join the view instead
SELECT count(*) FROM web.hits, web.pages | join the view instead
SELECT count(*) FROM web.hits WHERE url IN (SELECT url FROM web.pages) | subquery
SELECT count(*) FROM (SELECT * FROM web.hits) | subquery
WITH h AS (SELECT 1) SELECT count(*) FROM web.hits | subquery
SELECT count(*) FROM web.other | Write FROM web.hits
SELECT count(*) FROM web.hits TABLESAMPLE (5 PERCENT) | Write FROM web.hits
SELECT count(*) | Write FROM web.hits
SELECT count(*) FROM web.hits LIMIT 1 | LIMIT does not merge
SELECT count(*) FROM web.hits ORDER BY 1 | no order
SELECT DISTINCT url FROM web.hits | Use GROUP BY
SELECT url, count(*) FROM web.hits GROUP BY ROLLUP (url) | grouping sets
SELECT url, count(*) FROM web.hits GROUP BY url WITH CUBE | grouping sets
SELECT count(*) FROM web.hits UNION ALL SELECT 1 | one SELECT
SELECT count(*) FROM web.hits; DROP TABLE web.hits | one SELECT
SELECT count(*) FROM web.hits WHERE rand() < 0.1 | not deterministic
SELECT count(*) FROM web.hits WHERE at > now() | not deterministic
SELECT count(*) FROM web.hits WHERE at > current_date | not deterministic
SELECT count(*) FROM web.hits WHERE at > 'yesterday' | not deterministic
SELECT count(*) FROM web.hits WHERE at > TIMESTAMP 'now' | not deterministic
SELECT max(unix_timestamp()) FROM web.hits | not deterministic
SELECT max(reflect('java.lang.Math', 'abs', ms)) FROM web.hits | could run code
SELECT max(web.upper(url)) FROM web.hits | could run code
SELECT count(from_json(url, 'a int')) FROM web.hits | can name code
SELECT max('${env:HOME}') FROM web.hits | paste a setting
SELECT count(*) FROM web.hits WHERE url = :url | no parameters
SELECT count(*) FROM web.hits GROUP BY explode(split(url, '/')) | makes rows
SELECT count(*) FROM web.hits GROUP BY session_window(at, '5 minutes') | sessions do not merge
SELECT count(*) FROM web.hits GROUP BY window(at, '10 minutes', '5 minutes') | do not overlap
SELECT count(*) FROM web.hits GROUP BY window(at, '1 month') | date_trunc
SELECT count(*) FROM web.hits GROUP BY window() | do not overlap
SELECT trunc(at, 'day'), count(*) FROM web.hits GROUP BY 1 | would give null
SELECT sum(msec) FROM web.hits | Line 1, column 12 .* no field 'msec'. Use one of: at, url, ms, geo
SELECT day, count(*) FROM web.hits GROUP BY day | no partition columns. Use day
SELECT max(geo.city) FROM web.hits | no field 'city'
SELECT count(*) FROM web.hits HAVING viewz > 1 | no field 'viewz'
SELECT url, count(*) FROM web.hits | 'url' is neither a key nor aggregated
SELECT url, count(*) FROM web.hits GROUP BY 3 | no item 3
SELECT url, count(*) FROM web.hits GROUP BY 2 | cannot be a key
SELECT geo, count(*) FROM web.hits GROUP BY geo | Use a part of it
SELECT * FROM web.hits | only for count
SELECT 1 FROM web.hits | aggregates nothing
SELECT sum(url) FROM web.hits | cannot take string
SELECT sum() FROM web.hits | 0 arguments
SELECT count_if(ms) FROM web.hits | a condition is wanted
SELECT count(*) FROM web.hits WHERE count(*) > 1 | Use HAVING
SELECT count(*) FROM web.hits HAVING count(*) | takes a condition
SELECT count(*) n, sum(ms) N FROM web.hits | two columns are named 'N'
SELECT ln(sum(ms)) FROM web.hits | without Spark, and ln\(\).*in a query of the view
SELECT count(* FROM web.hits | syntax error
"""


def compiled(sql, columns=COLUMNS):
    return compile_view(sql, "web.hits", columns, "at")


def test_what_cannot_merge_is_refused_with_the_reason():
    for sql, reason in (line.split(" | ") for line in REFUSED.strip().splitlines()):
        with pytest.raises(Invalid, match=reason):
            print(sql, compiled(sql))


def test_aliases_that_double_at_each_step_are_refused():
    items = ", ".join(f"x{n} + x{n} AS x{n + 1}" for n in range(60))
    with pytest.raises((Invalid, LimitExceeded), match="too long"):
        compiled(f"SELECT count(*) AS x0, {items} FROM web.hits")


def test_the_digest_changes_with_the_meaning_alone():
    digest = compiled("SELECT url, count(*) AS n FROM web.hits WHERE url <> 'today' GROUP BY url").digest
    same = "select h.URL as url, COUNT(1) n -- hits\nfrom WEB.hits h where url != 'today' group by all"
    assert compiled(same, COLUMNS | {"new": "int"}).digest == digest
    assert compiled(same.replace("today", "Today")).digest != digest


def test_the_bin_is_the_finest_key_of_the_facts_time_and_sorts_last():
    plan = compiled(
        "SELECT to_date(at) d, date_trunc('hour', at) h, url, count(*) FROM web.hits GROUP BY ALL"
    )
    assert plan.bin == plan.columns[1].key == plan.keys[-1].name


def test_what_follows_from_the_keys_does_not_order_the_rows():
    plan = compiled("SELECT to_date(at) d, dayofweek(d), url, count(*) FROM web.hits GROUP BY d, url")
    assert [key.name for key in plan.keys] == [plan.columns[number].key for number in (2, 0, 1)]
