-- Made-up customers for the demo. The last two have no orders.
SELECT id + 1 AS customer_id, element_at(array('DE', 'FR', 'SE'), CAST(id % 3 AS INT) + 1) AS country
FROM range(25)
