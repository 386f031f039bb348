-- Page views by country, for the topics that generate.mjs fills. docs/sql.md says how to run it.

CREATE STREAM page_views (viewed BIGINT, visitor VARCHAR, page VARCHAR)
  WITH ('topic'='page_views', 'value.format'='json', 'timestamp'='viewed', 'lateness'='10 seconds');

-- Visitors move and change their plan. A view sees its visitor as they were at the time.
CREATE CHANGELOG visitors (visitor VARCHAR, plan VARCHAR,
    address STRUCT<town VARCHAR, country VARCHAR>, PRIMARY KEY (visitor))
  WITH ('topic'='visitors', 'key.format'='json', 'key.type'='STRUCT<visitor VARCHAR>',
    'value.format'='json', 'lateness'='2 seconds');

-- A topic of JSON for any Kafka consumer. A visitor without an account has no plan or country.
CREATE STREAM enriched_views AS
  SELECT TO_TIMESTAMP_LTZ(viewed, 3) AS viewed, p.visitor AS visitor, page, plan,
         address -> country AS country
  FROM page_views p LEFT JOIN visitors v ON v.visitor = p.visitor
  WHERE page <> '/health';

-- The Iceberg table web.views_per_minute.
CREATE TABLE views_per_minute WITH ('iceberg.rest.catalog.namespace.name'='web') AS
  SELECT window_start, window_end, country, COUNT(*) AS views, COUNT(DISTINCT visitor) AS visitors
  FROM TUMBLE(enriched_views, SIZE 1 MINUTE)
  GROUP BY window_start, window_end, country;
