SELECT c.customer_id, c.country, count(o.order_id) AS orders, coalesce(sum(o.amount), 0) AS spent
FROM shop.customers c
LEFT JOIN shop.orders o ON o.customer_id = c.customer_id AND o.status = 'paid'
GROUP BY c.customer_id, c.country
