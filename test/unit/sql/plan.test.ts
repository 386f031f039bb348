// Which continuous queries are accepted, with which columns, and how the others are refused.
import { beforeAll, expect, test } from 'vitest'
import type { Sandbox } from '../../../plugins/sql/engine/sandbox.ts'
import { startSandbox } from '../../support/sandbox.ts'
import { compile } from './operators-rig.ts'

let sandbox: Sandbox
beforeAll(async () => {
  sandbox = await startSandbox()
})

const TUMBLE = 'FROM TUMBLE(clicks, SIZE 1 MINUTE)'
const JOIN = 'FROM clicks c JOIN shoppers s'

test.each([
  [`SELECT * ${JOIN} USING (shopper)`, 'clicktime shopper sku tags address'],
  [
    `SELECT s.*, c._kafka_offset, s._kafka_offset at_offset ${JOIN} ON (c.shopper = s.shopper)`,
    'shopper tags address kafka_offset at_offset',
  ],
  [
    `SELECT address -> town, sku IS DISTINCT FROM 'a', LEFT(sku, 1) AS "First" ${JOIN}
     ON clicktime BETWEEN 1 AND 2 AND s.shopper = LEFT(c.shopper, 3)`,
    'town column_2 First',
  ],
  [
    `SELECT UPPER(sku) AS big, COUNT(*), SUM(clicktime), window_end ${TUMBLE} GROUP BY big, 4 HAVING COUNT(*) > 1`,
    'big count sum_clicktime window_end',
  ],
  [`SELECT window_start, 99 v, MEDIAN(clicktime) m ${TUMBLE} GROUP BY ALL`, 'window_start v m'],
  [`SELECT * ${TUMBLE}`, 'clicktime shopper sku window_start window_end'],
])('names the columns of %s', async (select, names) => {
  const { columns } = await compile(sandbox, select)
  expect(columns.map(({ name }) => name).join(' ')).toBe(names)
})

// A ^ marks the place of the mistake.
test.each([
  ['SELECT ^COUNT(*) FROM clicks', 'only be aggregated in windows'],
  [`SELECT ^COUNT(*) ${TUMBLE}`, 'needs a GROUP BY'],
  [`SELECT COUNT(*) ${TUMBLE} GROUP BY ^sku`, 'never close'],
  [`SELECT COUNT(*) ${TUMBLE} GROUP BY ^HOUR(window_end)`, 'never close'],
  [`SELECT ^sku ${TUMBLE} GROUP BY window_end`, 'GROUP BY'],
  ['SELECT sku FROM clicks ^ORDER BY sku', 'ORDER BY'],
  ['SELECT sku FROM clicks ^LIMIT 1', 'LIMIT'],
  ['SELECT ^DISTINCT sku FROM clicks', 'DISTINCT'],
  ['SELECT sku, ^LAG(sku) OVER () FROM clicks', 'OVER'],
  ['SELECT sku FROM clicks ^UNION SELECT sku FROM clicks', 'UNION'],
  ['SELECT ^(SELECT 1 FROM shoppers) FROM clicks', 'subquery'],
  ['SELECT sku FROM ^(SELECT sku FROM clicks)', 'name of a stream'],
  ['SELECT a.sku FROM clicks a JOIN ^clicks b ON a.sku = b.sku', 'only be joined with a changelog'],
  [`SELECT sku ${JOIN} ON ^s.shopper = c.shopper OR sku = 'a'`, 'primary key'],
  ['SELECT rate FROM clicks JOIN taxes USING (^sku)', 'what town equals'],
  ['SELECT sku FROM clicks ^RIGHT JOIN shoppers USING (shopper)', 'Only JOIN or LEFT JOIN'],
  [`SELECT ^* ${JOIN} ON s.shopper = c.shopper`, 'Two columns are named shopper'],
  ['SELECT sku AS ^_kafka_key FROM clicks', 'reserved'],
  ['SELECT TO_JSON(^c) FROM clicks c', 'whole row'],
  ['SELECT sku FROM clicks WHERE ^skew = 1', 'skew'],
  ['SELECT * FROM ^shoppers', 'starts from a stream'],
  ['SELECT * FROM ^nothing', 'no stream or changelog'],
  ['SELECT sku FROM clicks WHERE true^) OR (true', 'never opened'],
])('refuses %s', async (marked, message) => {
  await expect(compile(sandbox, marked.replace('^', ''))).rejects.toMatchObject({
    message: expect.stringContaining(message),
    column: marked.indexOf('^') + 1,
    hint: expect.stringMatching(/\w/),
  })
})

test('refuses stars that stand for too many columns', async () => {
  const select = `SELECT ${'*, '.repeat(700)}sku FROM clicks`
  await expect(compile(sandbox, select)).rejects.toThrow('at most 2000 columns')
})
