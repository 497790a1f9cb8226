SELECT order_id, order_date, amount
FROM shop.orders
WHERE status = 'paid' AND amount >= :minimum_amount
