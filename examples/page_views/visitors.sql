SELECT date_trunc('day', at) AS day, approx_count_distinct(visitor) AS visitors
FROM web.page_views
GROUP BY date_trunc('day', at)
