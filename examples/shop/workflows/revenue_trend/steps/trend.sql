SELECT * FROM changes WHERE order_date >= :since
