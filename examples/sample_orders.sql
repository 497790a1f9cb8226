-- Made-up orders for the demo: a week's worth, the same on every run.
SELECT
  id + 1 AS order_id,
  id * 7 % 23 + 1 AS customer_id,
  CASE id % 10 WHEN 3 THEN 'refunded' WHEN 8 THEN 'open' ELSE 'paid' END AS status,
  CAST((id * 7919 % 12000 + 1) / 100 AS DECIMAL(10, 2)) AS amount,
  date_add(DATE '2031-04-07', CAST(id % 7 AS INT)) AS order_date
FROM range(:count)
