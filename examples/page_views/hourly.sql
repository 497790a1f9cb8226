SELECT url, date_trunc('hour', at) AS hour, count(*) AS views, avg(load_ms) AS mean_load_ms
FROM web.page_views
GROUP BY url, date_trunc('hour', at)
