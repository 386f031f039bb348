// The routes that show one topic's groups, and where its offsets live.
import type { FastifyInstance } from 'fastify'
import { IcebridgeError } from '../../../schemas/errors.ts'
import type { Outline } from '../../offset-map/service.ts'
import type { Inquiry } from '../kafka/inquiry.ts'
import { endsOf } from '../kafka/logs.ts'
import type { GroupLag, OffsetRange, Placement } from '../views.ts'
import type { LagNeeds } from './measure.ts'
import type { Source } from './sources.ts'
import type { Ends, Lags } from './types.ts'

type Named = { Params: { name: string } }

/** Kafka has no other topics, and is not asked about them. */
const TOPIC_NAME = /^(?!\.\.?$)[\w.-]{1,249}$/

export function addLagRoutes(
  http: FastifyInstance,
  { topics, offsets }: LagNeeds,
  source: Source,
  lags: Lags,
): void {
  const inquireAbout = (name: string): Inquiry | undefined =>
    TOPIC_NAME.test(name) ? source.inquire?.() : undefined

  http.get<Named>('/monitor/topics/:name/groups', async ({ params: { name } }) => {
    await topics.refresh()
    if (topics.byName(name) === undefined) {
      const inquiry = inquireAbout(name)
      if (!(await inquiry?.layouts(name))?.has(name)) throw absence(name, inquiry?.problems)
    }
    const found = await lags.lags(name)
    const groups: readonly GroupLag[] = found.topics.get(name) ?? []
    // An empty list would say that nobody reads the topic.
    if (groups.length === 0 && found.problems.length > 0) throw absence(name, found.problems)
    return groups
  })

  http.get<Named>('/monitor/topics/:name/offsets', async ({ params: { name } }) => {
    await topics.refresh()
    const topic = topics.byName(name)
    const inquiry = inquireAbout(name)
    const layout = (await inquiry?.layouts(name))?.get(name)
    if (topic?.reads !== 'log' && layout === undefined) throw absence(name, inquiry?.problems)
    const inKafka = inquiry && layout && (await endsOf(inquiry, [layout])).get(name)
    const inLog = topic && (await offsets.outlines(topic.id)).get(topic.id)
    return placementsOf(inKafka ?? [], inLog ?? [])
  })
}

function absence(name: string, problems: readonly string[] = []): IcebridgeError {
  if (problems.length > 0) return new IcebridgeError('unavailable', problems.join(' '))
  return new IcebridgeError('missing', `There is no topic named ${name}.`)
}

export function placementsOf(
  inKafka: readonly (Ends | undefined)[],
  inLog: readonly Pick<Outline, 'logStart' | 'compactedTo' | 'highWatermark'>[],
): Placement[] {
  return Array.from({ length: Math.max(inKafka.length, inLog.length) }, (_, partition) => {
    const { start = 0n, end = 0n } = inKafka[partition] ?? {}
    const { logStart = 0n, compactedTo = 0n, highWatermark = 0n } = inLog[partition] ?? {}
    return {
      partition,
      kafka: rangeOf(start, end),
      parquet: rangeOf(logStart, compactedTo),
      wal: rangeOf(compactedTo > logStart ? compactedTo : logStart, highWatermark),
    }
  })
}

function rangeOf(from: bigint, to: bigint): OffsetRange | null {
  return from < to ? [String(from), String(to)] : null
}
