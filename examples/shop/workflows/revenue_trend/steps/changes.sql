SELECT order_date, revenue, revenue - lag(revenue) OVER (ORDER BY order_date) AS change
FROM shop.daily_revenue
