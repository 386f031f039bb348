// The shop's pipeline and its status, which tests and a benchmark share.
import { sqlClient } from '../support/sql.ts'

export type QueryStatus = {
  readonly name: string
  readonly state: string
  readonly lag: number
  readonly watermark: string | null
  readonly rows_read: number
  readonly rows_written: number
  readonly rows_late: number
  readonly rows_unparseable: number
  readonly rows_failed: number
  readonly error: string | null
}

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

export async function queriesOf(worker: { url: string }): Promise<Record<string, QueryStatus>> {
  const rows = (await sqlClient(worker).run('SHOW QUERIES')) as QueryStatus[]
  return Object.fromEntries(rows.map((row) => [row.name, row]))
}
