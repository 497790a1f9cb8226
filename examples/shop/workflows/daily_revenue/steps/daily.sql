SELECT order_date, count(*) AS orders, sum(amount) AS revenue
FROM paid
GROUP BY order_date
