// A shop's SQL pipeline, and the records of its two topics.

export const NOON_MS = Date.UTC(2024, 0, 1, 12)

export const SHOP_PIPELINE = `
CREATE STREAM clicks (clicktime BIGINT, shopper VARCHAR, sku VARCHAR)
  WITH ('topic'='clicks', 'value.format'='JSON');

CREATE CHANGELOG shoppers (joined BIGINT, shopper VARCHAR, tags ARRAY<VARCHAR>,
    address STRUCT<town VARCHAR, "state" VARCHAR>, PRIMARY KEY(shopper))
  WITH ('topic'='shoppers', 'key.format'='json', 'key.type'='STRUCT<shopper VARCHAR>', 'value.format'='json');

CREATE STREAM located AS
  SELECT TO_TIMESTAMP_LTZ(clicktime, 3) AS clicktime, c.shopper AS shopper, sku, tags,
         address -> town AS town, address -> "state" AS region
  FROM clicks c JOIN shoppers s ON s.shopper = c.shopper WHERE sku <> 'test';

CREATE TABLE per_town WITH ('iceberg.rest.catalog.namespace.name'='shop', 'iceberg.rest.catalog.table.name'='per_town')
  AS SELECT town, COUNT(sku) AS clicks, window_start, window_end
  FROM TUMBLE(located, SIZE 5 MINUTES) GROUP BY town, window_start, window_end;`

export const TOP_TOWNS = `
SELECT town, HOUR(window_start) AS h, SUM(clicks) AS total
  FROM per_town GROUP BY town, HOUR(window_start) ORDER BY total DESC LIMIT 3;`

export interface Message {
  readonly key?: string
  readonly value: string | null
  readonly timestamp?: string
}

export function click(minute: number, shopper: string, sku = 'hat'): Message {
  const clicktime = NOON_MS + minute * 60_000
  return { value: JSON.stringify({ clicktime, shopper, sku }), timestamp: String(clicktime) }
}

/** Without a town, the shopper leaves. */
export function move(minute: number, shopper: string, town?: string): Message {
  const row = { joined: NOON_MS, shopper, tags: ['new'], address: { town, state: 'north' } }
  return {
    key: JSON.stringify({ shopper }),
    value: town === undefined ? null : JSON.stringify(row),
    timestamp: String(NOON_MS + minute * 60_000),
  }
}
