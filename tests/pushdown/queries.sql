-- Each must give Spark's names, types and rows.
SELECT * FROM lab.t;
SELECT count(*) AS n, count(t) AS c, count(DISTINCT flag) AS cd, count_if(i > 0) AS ci, sum(i) AS si, sum(b) AS sb,
  sum(d) AS sd, sum(DISTINCT n) AS sn, avg(i) AS ai, avg(d) AS ad, avg(e) AS ae, avg(DISTINCT n) AS an, min(t) AS lo,
  max(t) AS hi, min(flag) AS lf, bool_or(flag) AS bo, max(day) AS md, min(at) AS ma, sum(d) FILTER (WHERE flag) AS sf,
  count(*) FILTER (WHERE i < 0) AS cf, round(stddev(i), 6) AS dev, round(var_pop(d), 3) AS v, sum(d) / count(*) AS Mean
FROM lab.t;
SELECT count(*) AS n, sum(i) AS si, avg(i) AS ai, avg(d) AS ad, max(t) AS hi FROM lab.t WHERE id < 0;
SELECT flag, i / n > :count AS big, 1 AS one, 'k' AS k, count(*) AS n FROM lab.t GROUP BY ALL;
SELECT upper(u) AS Loud, 5 AS five, sum(d) AS d FROM lab.t GROUP BY loud, 2 HAVING d > 0 AND max(d) < 1000;
SELECT id, i + 1 AS j, j * 2 AS k, 2 AS two, d / two AS half FROM lab.t ORDER BY CAST(2 AS INT), flag DESC, (3), 1 LIMIT 3 OFFSET 1;
SELECT DISTINCT u FROM lab.t ORDER BY u LIMIT 3;
WITH a (k, v) AS (SELECT i, t FROM lab.t), b AS (SELECT n AS k, lab.t.id FROM lab.t)
SELECT *, a.k AS left_k FROM a FULL JOIN b USING (k);
SELECT t.id, other.* EXCEPT (id) FROM lab.t LEFT JOIN (SELECT id, u FROM lab.t) other ON other.u < t.t
LEFT ANTI JOIN lab.t z ON z.i = t.id;
SELECT id, (SELECT max(z.d) FROM lab.t z WHERE z.flag = o.flag) AS best FROM lab.t o
WHERE EXISTS (SELECT 1 FROM lab.t z WHERE z.id = o.id + 1) AND i NOT IN (SELECT d FROM lab.t WHERE d < 0);
SELECT i AS v, NULL AS t FROM lab.t UNION SELECT d, t FROM lab.t EXCEPT ALL SELECT 7, NULL ORDER BY 1, t LIMIT 9;
SELECT count(*) AS n, rank() OVER w AS r FROM lab.t a, lab.t b GROUP BY a.flag WINDOW w AS (ORDER BY a.flag DESC);
