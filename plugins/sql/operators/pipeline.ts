// Runs a compiled query on batches of decoded rows: its joins, its filter, and its windows.
import { IcebridgeError } from '../../../schemas/errors.ts'
import type { Plan } from '../../../schemas/sql/plan/plan.ts'
import { emptyOutput } from '../../../schemas/sql/plan/sources.ts'
import type { Relation } from '../../../schemas/sql/relation.ts'
import type { Sandbox } from '../engine/sandbox.ts'
import { REJECTS_DDL } from '../output/rejects.ts'
import { Batch } from './batch.ts'
import type { CompiledQuery } from './compile.ts'
import type { Pipeline, PipelineState, Saved, Segment, Step } from './contract.ts'
import { insertIsolating } from './isolate.ts'
import { HISTORY_MS, Versions } from './versions.ts'
import { Windows } from './windows.ts'

/** A sandbox holds one pipeline. */
export async function openPipeline(sandbox: Sandbox, compiled: CompiledQuery): Promise<Pipeline> {
  const pipeline = new Operators(sandbox, compiled)
  await pipeline.create()
  return pipeline
}

class Operators implements Pipeline {
  readonly #sandbox: Sandbox
  readonly #plan: Plan
  readonly #emptyOutput: string
  /** By name: a changelog that is joined twice is kept once. */
  readonly #changelogs = new Map<string, Versions>()
  readonly #windows: Windows | undefined
  #prunedMs: number | null = null
  #segments: readonly Segment[] = []

  constructor(sandbox: Sandbox, { plan, columns }: CompiledQuery) {
    this.#sandbox = sandbox
    this.#plan = plan
    this.#emptyOutput = emptyOutput(columns)
    this.#windows = plan.aggregation && new Windows(sandbox, plan, plan.aggregation)
    for (const lookup of plan.lookups) {
      if (this.#changelogs.has(lookup.changelog.name)) continue
      const versions = new Versions(sandbox, lookup, this.#changelogs.size)
      this.#changelogs.set(lookup.changelog.name, versions)
    }
  }

  async create(): Promise<void> {
    await this.clear()
    for (const versions of this.#changelogs.values()) await versions.create()
    await this.#windows?.create()
  }

  async restore(state: PipelineState): Promise<void> {
    const version: number = state.version
    if (version !== 1) {
      const message = `This query's state has version ${version}, which needs a newer Icebridge.`
      throw new IcebridgeError('invalid', message)
    }
    this.#prunedMs = state.prunedMs
    this.#segments = state.segments
    for (const versions of this.#changelogs.values()) await versions.restore(state.segments)
    await this.#windows?.restore(state)
  }

  async absorb(changelog: Relation, decodedTable: string): Promise<void> {
    await this.#versionsOf(changelog).absorb(decodedTable)
  }

  async process(decodedTable: string, watermarkMs: number | null): Promise<Step> {
    const { lookups, rows } = this.#plan
    const batch = await Batch.load(this.#sandbox, this.#plan, decodedTable)
    if (batch.count === 0) return this.advance(watermarkMs)
    for (const [join, lookup] of lookups.entries()) {
      await this.#versionsOf(lookup.changelog).lookUp(batch, lookup, join, this.#prunedMs !== null)
      if (!lookup.isLeft) await batch.dropUnmatched(join)
    }
    if (this.#windows) await this.#windows.add(batch)
    else await insertIsolating(this.#sandbox, 'output', rows, batch.units(lookups.length))
    return this.advance(watermarkMs)
  }

  async advance(watermarkMs: number | null): Promise<Step> {
    if (watermarkMs === null || !Number.isFinite(watermarkMs)) return { hasMore: false }
    const horizonMs = Math.floor(watermarkMs) - HISTORY_MS
    for (const versions of this.#changelogs.values()) {
      if (!(await versions.prune(horizonMs))) continue
      this.#prunedMs = Math.max(horizonMs, this.#prunedMs ?? horizonMs)
    }
    return { hasMore: (await this.#windows?.close(watermarkMs)) ?? false }
  }

  async clear(): Promise<void> {
    await this.#sandbox.run(`CREATE OR REPLACE TABLE output AS ${this.#emptyOutput};
      DROP TABLE IF EXISTS rejects; ${REJECTS_DDL}`)
  }

  async save(): Promise<Saved> {
    const before = this.#segments
    const segments = [...((await this.#windows?.save()) ?? [])]
    for (const { store } of this.#changelogs.values()) segments.push(...(await store.save()))
    this.#segments = segments
    const closedMs = this.#windows?.closedMs ?? null
    return {
      state: { version: 1, closedMs, prunedMs: this.#prunedMs, segments },
      added: segments.filter((segment) => !before.includes(segment)),
    }
  }

  #versionsOf({ name }: Relation): Versions {
    const versions = this.#changelogs.get(name)
    if (!versions) throw new IcebridgeError('invalid', `This query does not join ${name}.`)
    return versions
  }
}
