-- One on each line. Each must give Spark's type and Spark's value for every row of lab.t.
i + 1
i - b
s + s
s * 2
y + i
-i
-2147483648
2147483648 + i
12345678901234567890
1.50
.05
1e3
2L * i
1.5BD * i
i / 2
i / n
b / 7
i div 2
i % 3
mod(i, -3)
b % n
d + 1
d - e
d + i
d * e
d * 100
d * b
d * d * d
w * e
w + d
w - 0.5
d / 3
d / n
d / e
e / 7.0
1 / e
i / 3.0
2.0 / 3
d / 3 * 3
d / :count
d * :ratio
d + NULL
i + NULL
NULL / 2
x + d
x / 3
x / n
x * i
f + x
f * 2
abs(i)
abs(d)
abs(x)
round(d)
round(d, 1)
round(e, 2)
round(d, 5)
round(x)
round(x, 2)
round(i)
floor(d)
ceil(d)
floor(x)
ceil(x)
floor(i)
sqrt(x)
sqrt(i)
CAST(d AS INT)
CAST(x AS BIGINT)
CAST(x AS DECIMAL(12, 2))
CAST(f AS DOUBLE)
CAST(e AS DECIMAL(10, 1))
CAST(d AS DECIMAL)
CAST(w AS DOUBLE)
CAST(b AS DOUBLE)
CAST(i AS DECIMAL(12, 2))
CAST(i AS STRING)
CAST(d AS STRING)
CAST(0.5 AS STRING)
CAST(d * e AS STRING)
CAST(coalesce(d, e) AS STRING)
CAST(flag AS STRING)
CAST(flag AS INT)
CAST(day AS STRING)
CAST(digits AS INT)
CAST(digits AS DECIMAL(8, 1))
CAST(digits AS DOUBLE)
CAST('2.345' AS DECIMAL(5, 2))
CAST(NULL AS DATE)
int(d)
d / int(3)
d / -3L
round(sqrt(i), 2)
round(x * 1e20, 2)
CAST(sqrt(i) AS DECIMAL(8, 2))
sqrt(i) > 1e300
greatest(sqrt(i), 2)
coalesce(i, d)
coalesce(d, 0)
coalesce(w, d)
coalesce(x, d)
coalesce(NULL, t)
coalesce(day, '2031-01-01')
coalesce(day, at)
nvl(s, b)
nullif(i, 7)
nullif(d, 2.5)
nullif(t, '')
if(flag, d, i)
if(i > 0, 'up', NULL)
CASE WHEN i > 0 THEN 1 WHEN i < 0 THEN 0.5 END
CASE t WHEN 'a' THEN 1 WHEN 'B' THEN 2 ELSE 3 END
CASE WHEN i = 0 THEN NULL ELSE 10 / i END
greatest(i, d, NULL)
least(i, b)
greatest(t, u)
least(t, 'a')
greatest(day, DATE '2031-01-01')
i = d
d < x
w > 5
f = 0.1
t < u
t >= 'a'
'a' < 'B'
t = u
t <> 'a'
t <=> u
i IS DISTINCT FROM n
t IS NULL
flag IS NOT TRUE
flag IS FALSE
NOT flag AND i > 0 OR t = 'a'
flag < true
i IN (7, 0, NULL)
i NOT IN (7, 1.5)
t IN ('a', 'b')
day IN ('2031-01-31', DATE '2032-02-29')
i BETWEEN -7 AND 0
t NOT BETWEEN 'B' AND 'a'
day >= '2031-02-01'
day > :since
day < :since_text
at > day
at < '2031-11-02 01:45:00'
local <= TIMESTAMP '2031-11-02 01:30:00'
t LIKE 'a%'
t LIKE '_'
t NOT LIKE '%\%%'
t LIKE '%\_%'
t LIKE '%\\\\%'
t LIKE '%!%'
t LIKE '%#%%' ESCAPE '#'
t LIKE '%\\%' ESCAPE '#'
t || u
t || i || day
concat(t, NULL)
concat(t, '-', d)
concat_ws('-', t, u, i)
concat_ws(u, t, 'z')
'it\'s \\ "so"\n\t? {0} $1 {fn now()}'
r'a\n'
:text
:flag AND flag
:count + 1
length(t)
upper(t)
lower(t)
upper(t) < lower(u)
trim(t)
ltrim(t)
rtrim(t)
substring(t, 2)
substr(t, 0, 2)
substring(t FROM 2 FOR 3)
left(t, 2)
right(t, 2)
right(t, 0)
lpad(t, 4, 'xy')
rpad(t, 4)
lpad(CAST(i AS STRING), 3, '0')
replace(t, 'a', 'bb')
replace(t, '', 'x')
replace(t, u)
instr(t, 'b')
instr(t, '')
position(u IN t)
contains(t, u)
startswith(t, u)
endswith(t, u)
md5(t)
year(day)
quarter(day)
month(at)
day(local)
dayofmonth(at)
dayofweek(day)
weekday(day)
dayofyear(day)
weekofyear(day)
hour(at)
minute(local)
extract(DOY FROM day)
extract(WEEK FROM at)
date_add(day, i)
date_sub(day, 31)
day + 1
day - s
day + INTERVAL 1 MONTH
day - INTERVAL '1' YEAR
day + INTERVAL 10 DAYS
add_months(day, i)
datediff(day, '2031-01-01')
datediff(at, day)
last_day(day)
trunc(day, 'MM')
trunc(day, 'week')
trunc(day, 'quarter')
date_trunc('year', at)
date_trunc('DAY', at)
date_trunc('month', local)
day - INTERVAL 2 WEEKS
to_date(at)
date(local)
to_date(CAST(day AS STRING))
CAST(local AS TIMESTAMP)
CAST(at AS TIMESTAMP_NTZ)
CAST(day AS TIMESTAMP)
CAST('2031-03-09 02:30:00' AS TIMESTAMP)
row_number() OVER (ORDER BY t, id)
rank() OVER (ORDER BY flag DESC)
dense_rank() OVER (PARTITION BY flag ORDER BY i NULLS LAST)
ntile(3) OVER (ORDER BY id)
lag(d) OVER (ORDER BY id)
lead(d, 2, 0) OVER (ORDER BY id)
first_value(t) OVER (ORDER BY t DESC, id)
last_value(i) OVER (ORDER BY id)
sum(i) OVER (ORDER BY flag)
sum(d) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING)
avg(d) OVER (ORDER BY id ROWS 2 PRECEDING)
avg(i) OVER (PARTITION BY flag)
count(t) OVER ()
max(t) OVER (PARTITION BY 1)
