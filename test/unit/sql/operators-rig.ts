// Drives a query's operators in a real sandbox, with rows written by hand instead of decoded.

import type { Sandbox } from '../../../plugins/sql/engine/sandbox.ts'
import { type CompiledQuery, compileQuery } from '../../../plugins/sql/operators/compile.ts'
import type { Pipeline, PipelineState } from '../../../plugins/sql/operators/contract.ts'
import { openPipeline } from '../../../plugins/sql/operators/pipeline.ts'
import { declareRelation } from '../../../schemas/sql/declare.ts'
import { emptyDecoded } from '../../../schemas/sql/plan/sources.ts'
import type { Relation } from '../../../schemas/sql/relation.ts'
import { parseScript } from '../../../schemas/sql/statements.ts'
import { tokenize } from '../../../schemas/sql/tokens.ts'

export type Row = Record<string, unknown>

const RELATIONS = parseScript(`
  CREATE STREAM clicks (clicktime BIGINT, shopper VARCHAR, sku VARCHAR) WITH ('topic'='clicks');
  CREATE CHANGELOG shoppers (shopper VARCHAR, tags ARRAY<VARCHAR>,
    address STRUCT<town VARCHAR, "state" VARCHAR>, PRIMARY KEY(shopper)) WITH ('topic'='shoppers');
  CREATE CHANGELOG taxes (town VARCHAR, sku VARCHAR, rate INTEGER, PRIMARY KEY(town, sku))
    WITH ('topic'='taxes')`).flatMap((statement) =>
  statement.kind === 'create' ? [declareRelation(statement, statement.columns ?? [])] : [],
)

function relationNamed(name: string): Relation {
  const relation = RELATIONS.find((candidate) => candidate.name === name)
  if (!relation) throw new Error(`No relation ${name}.`)
  return relation
}

export function compile(sandbox: Sandbox, select: string): Promise<CompiledQuery> {
  return compileQuery(sandbox, tokenize(select), async (name) =>
    RELATIONS.find((relation) => relation.name === name),
  )
}

export class Rig {
  readonly #sandbox: Sandbox
  readonly #compiled: CompiledQuery
  pipeline!: Pipeline

  private constructor(sandbox: Sandbox, compiled: CompiledQuery) {
    this.#sandbox = sandbox
    this.#compiled = compiled
  }

  static async open(sandbox: Sandbox, select: string): Promise<Rig> {
    const rig = new Rig(sandbox, await compile(sandbox, select))
    await rig.restart()
    return rig
  }

  /** Forgets all but the files, as a new sandbox on another worker would. */
  async restart(state?: PipelineState): Promise<void> {
    const tables = await this.#sandbox.rows<{ name: string }>('SHOW TABLES')
    for (const { name } of tables) await this.#sandbox.run(`DROP TABLE ${name}`)
    this.pipeline = await openPipeline(this.#sandbox, this.#compiled)
    if (state) await this.pipeline.restore(JSON.parse(JSON.stringify(state)))
  }

  /** Rows are a SELECT or a VALUES with some of a decoded table's columns. */
  async absorb(changelog: string, rows: string): Promise<void> {
    await this.#decode(changelog, rows)
    await this.pipeline.absorb(relationNamed(changelog), 'decoded')
  }

  async process(rows: string, watermarkMs: number | null = null): Promise<boolean> {
    await this.#decode('clicks', rows)
    return (await this.pipeline.process('decoded', watermarkMs)).hasMore
  }

  async take(): Promise<{ output: Row[]; rejects: Row[] }> {
    const output = await this.#sandbox.rows<Row>('FROM output ORDER BY _kafka_offset')
    const rejects = await this.#sandbox.rows<Row>('FROM rejects ORDER BY "offset"')
    await this.pipeline.clear()
    return { output, rejects }
  }

  async #decode(name: string, rows: string): Promise<void> {
    await this.#sandbox.run(`CREATE OR REPLACE TABLE decoded AS ${emptyDecoded(relationNamed(name))};
      INSERT INTO decoded BY NAME ${rows}`)
  }
}
