// Mutated SQL is parsed, translated and planned, or is refused with a place and a hint.
import { expect, test } from 'vitest'
import { declareRelation } from '../../schemas/sql/declare.ts'
import { SqlMistake } from '../../schemas/sql/mistake.ts'
import { splitClauses } from '../../schemas/sql/plan/clauses.ts'
import { readFrom } from '../../schemas/sql/plan/from.ts'
import { expandStars, nameItems } from '../../schemas/sql/plan/items.ts'
import { planQuery } from '../../schemas/sql/plan/planner.ts'
import { outline } from '../../schemas/sql/plan/query.ts'
import { parseScript } from '../../schemas/sql/statements.ts'
import { depthChange, isSymbol, isWord, type Token, tokenize } from '../../schemas/sql/tokens.ts'
import { translate } from '../../schemas/sql/translate.ts'
import { fuzz } from './fuzzer.ts'

const DECLARATIONS = [
  `CREATE STREAM clicks (at BIGINT, shopper VARCHAR, price DECIMAL(9, 2), tags MAP<STRING, ARRAY<INT>>)
     WITH ('topic'='clicks', 'timestamp'='at', 'lateness'='30 seconds')`,
  `CREATE CHANGELOG IF NOT EXISTS shoppers (shopper VARCHAR, home STRUCT<town VARCHAR, "zip" INT>,
     PRIMARY KEY (shopper)) WITH ('value.format'='json')`,
]
const OTHER_STATEMENTS = [
  'SHOW STREAMS; DESCRIBE QUERY "a""b"; /* gone */ DROP TABLE IF EXISTS `t` PURGE -- at last',
  `WITH c AS (SELECT home -> town, CAST([1.5e0] AS ARRAY<DOUBLE>) FROM t FOR VERSION AS OF 12 AS u)
     SELECT list_transform(l, p -> p -> id), 'it''s;'::STRING, {a: x'00'} FROM c FOR TIMESTAMP AS OF '2026-01-01'`,
  `CREATE TABLE t WITH ('topic.partitions'='3') AS SELECT * FROM clicks`,
]
const QUERIES = [
  'SELECT *, price * 2 AS twice FROM clicks JOIN shoppers USING (shopper) WHERE NOT (at > 1 OR at < 0)',
  `SELECT s.*, CASE WHEN at IS DISTINCT FROM 1 THEN home -> town END FROM clicks c
     LEFT JOIN shoppers AS s ON (s.shopper = LEFT(c.shopper, 3) AND at BETWEEN 1 AND 2)`,
  `SELECT UPPER(shopper) AS big, COUNT(*), SUM(price) FILTER (WHERE at > 0), window_end
     FROM TUMBLE(clicks, SIZE 1 MINUTE) GROUP BY big, 4 HAVING COUNT(DISTINCT at) > 1`,
  `SELECT window_start, home -> town, SUM(at) FROM HOP(clicks, SIZE 1 HOUR, ADVANCE BY 5 MINUTES) c
     JOIN shoppers s ON c.shopper = s.shopper WHERE window_end > at GROUP BY ALL`,
]
const words = [
  ...`( ) [ ] { } < > , ; . * = - -> :: ' " \` -- /* */ 0 1e999 99999999999999999999 é`.split(' '),
  ...`SELECT FROM WHERE GROUP BY HAVING JOIN ON USING AS AND OR BETWEEN CASE END ALL DISTINCT SUM(
    ARRAY< STRUCT< FOR *, window_end constructor __proto__`
    .split(/\s+/)
    .map((word) => ` ${word} `),
]

const RELATIONS = parseScript(DECLARATIONS.join(';')).flatMap((statement) =>
  statement.kind === 'create' ? [declareRelation(statement, statement.columns ?? [])] : [],
)

function explained(error: unknown): never {
  if (error instanceof SqlMistake && error.line >= 1 && error.column >= 1 && error.hint) throw error
  throw new Error(`Refused without a place and a hint: ${error}`, { cause: error })
}

/** A query is put inside brackets of our own, so it must neither close them nor end the statement. */
function checkEnclosed(select: readonly Token[]): void {
  let depth = 0
  for (const token of tokenize(`(${translate(select).text})`)) {
    if (isSymbol(token, ';') || depth < 0) throw new Error('The query breaks out.')
    depth += depthChange(token)
  }
  expect(depth).toBe(0)
}

async function readScript(script: Buffer): Promise<void> {
  for (const statement of parseScript(script.toString())) {
    if (statement.kind === 'create') declareRelation(statement, statement.columns ?? [])
    if (statement.kind === 'select') checkEnclosed(statement.tokens)
    if (statement.kind === 'create-as') checkEnclosed(statement.select)
  }
}

/** The steps of `compileQuery` without DuckDB, so the planner also meets what that would refuse. */
async function plan(query: Buffer): Promise<void> {
  const [statement] = parseScript(query.toString())
  if (statement?.kind !== 'select') return
  const written = splitClauses(statement.tokens)
  const from = await readFrom(written.from, async (name) =>
    RELATIONS.find((it) => it.name === name),
  )
  const clauses = { ...written, items: expandStars(written.items, from) }
  outline(clauses, from)
  const aliases = clauses.items.map((run) => (isWord(run.at(-2), 'as') && run.at(-1)?.value) || '')
  const items = nameItems(clauses.items, aliases)
  planQuery({ ...clauses, items, from, aggregates: new Set(['count', 'sum']) })
}

test.each([
  ['script', [...DECLARATIONS, ...OTHER_STATEMENTS, ...QUERIES], readScript],
  ['continuous query', QUERIES, plan],
])('any %s is accepted, or refused with a place and a hint', async (_name, seeds, read) => {
  await fuzz({ seeds, words, parse: (text) => read(text).catch(explained) })
})

const list = (count: number, item: string): string => Array(count).fill(item).join(',')
const WINDOWED = 'FROM TUMBLE(clicks, SIZE 1 MINUTE) GROUP BY window_end'

test.each([
  ['16,000 stars', `SELECT ${list(16_000, '*')} FROM clicks`, 'at most 2000 columns'],
  [
    'many columns under a long condition',
    `SELECT ${list(2000, '1')} FROM clicks WHERE at IN (${list(12_000, '1')})`,
    'too many expressions',
  ],
])('a query with %s is refused', async (_name, query, message) => {
  await expect(plan(Buffer.from(query))).rejects.toThrow(message)
})

test('a long expression can be grouped by thousands of times', async () => {
  const query = `SELECT greatest(${list(8000, 'at')}) AS a ${WINDOWED}, ${list(8000, '1')}`
  await expect(plan(Buffer.from(query))).resolves.toBeUndefined()
})
