// What a survey asks, and what to tell the operator when there is no answer.
import { deadline } from '../../../runtime/waiting.ts'
import type { Costs } from '../cost/types.ts'
import type { Lags } from '../lag/types.ts'
import type { Needs } from '../needs.ts'
import { Source } from './source.ts'
import type { Status } from './status.ts'

export type SurveyNeeds = Needs & { readonly lags: Lags; readonly costs: Costs }

/** Less than the survey's own patience, so that a silent Kafka costs the statuses only one field. */
const MIRROR_PATIENCE_MS = 1500
const DATABASE = 'Check the metadata database.'
const KAFKA = 'Check that Kafka is up, and that bootstrap.servers reaches it.'
const NO_FINDINGS = { topics: new Map<string, never>(), problems: [] }

type Result<F extends (...parameters: never[]) => unknown> = Awaited<ReturnType<F>>

export interface Sources {
  readonly logged: Source<readonly Status[]>
  readonly classic: Source<readonly Status[]>
  readonly ends: Source<Result<Lags['ends']>>
  readonly lags: Source<Result<Lags['lags']>>
  readonly usage: Source<Result<Costs['usage']>>
  readonly queries: Source<Result<Needs['queries']['list']>>
  readonly connectors: Source<Result<Needs['connectors']['statuses']>>
  readonly members: Source<Result<Needs['cluster']['members']>>
}

export function sourcesOf(needs: SurveyNeeds, signal: AbortSignal): Sources {
  const { topics, lags, costs, queries, connectors, cluster } = needs
  const source = <T>(
    subject: string,
    remedy: string,
    empty: NoInfer<T>,
    ask: () => Promise<T>,
  ): Source<T> => new Source({ subject, remedy, empty, ask })
  return {
    logged: source<readonly Status[]>("the topics' status", DATABASE, [], () =>
      topics.statuses(deadline(MIRROR_PATIENCE_MS, signal)),
    ),
    classic: source<readonly Status[]>('the classic topics', KAFKA, [], () =>
      topics.classicStatuses(),
    ),
    ends: source("Kafka's offsets", KAFKA, NO_FINDINGS, () => lags.ends()),
    lags: source("the consumer groups' lag", KAFKA, NO_FINDINGS, () => lags.lags()),
    usage: source('the counted bytes', DATABASE, new Map(), () => costs.usage()),
    queries: source(
      'the SQL queries',
      `${DATABASE} Queries of classic topics also need Kafka.`,
      [],
      () => queries.list(signal),
    ),
    connectors: source('the connectors', DATABASE, [], () => connectors.statuses()),
    members: source('the workers', DATABASE, [], () => cluster.members()),
  }
}
