SELECT name, sum(amount) AS total
FROM sample.events
WHERE amount >= :least
GROUP BY name
