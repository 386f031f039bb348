// Serves what a topic holds: its table, its latest records and its dead letters.
import { provider } from '../../../runtime/plugin.ts'
import { deadline } from '../../../runtime/waiting.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import { qualified, type TableName } from '../../iceberg/service.ts'
import { type Ends, Lags } from '../lag/types.ts'
import { SERVICES } from '../needs.ts'
import type { TableView } from '../views.ts'
import { deadLetters } from './dead-letters.ts'
import { latestRecords } from './latest.ts'
import { contentsOf } from './table.ts'

const READ_TIMEOUT_MS = 15_000
const ROUTE = '/monitor/topics/:name'
const SHOWS_RECORDS = { config: { showsRecords: true } }

type Named = { Params: { name: string } }

export const contentsProvider = provider({
  name: 'monitor-contents',
  config: {},
  needs: { ...SERVICES, lags: Lags },
  provides: {},
  async start({ services, signal }) {
    const { http, topics, tables, catalog, records, log, lags } = services

    const endsOf = async (name: string): Promise<readonly (Ends | undefined)[]> => {
      const topic = topics.byName(name)
      if (topic?.reads === 'log') {
        const bounds = await log.bounds(topic.id)
        return bounds.map(({ logStart, lastStable }) => ({ start: logStart, end: lastStable }))
      }
      const { topics: logs, problems } = await lags.ends()
      const found = logs.get(name)
      if (found === undefined && problems[0]) throw new IcebridgeError('unavailable', problems[0])
      if (found === undefined) throw noSuchTopic(name)
      return found.partitions
    }

    const tableOf = async (name: string): Promise<TableName | undefined> => {
      const topic = topics.byName(name)
      if (topic) return tables.nameOf(topic)
      if ((await records.partitionCounts([name])).size === 0) throw noSuchTopic(name)
      return undefined
    }

    http.get<Named>(`${ROUTE}/table`, async ({ params }): Promise<TableView> => {
      const table = await tableOf(params.name)
      const loaded = table && (await catalog.load(table))
      const contents = loaded ? contentsOf(loaded.metadata) : { columns: [], snapshots: [] }
      return { name: table ? qualified(table) : null, ...contents }
    })
    http.get<Named>(`${ROUTE}/records`, SHOWS_RECORDS, async ({ params: { name } }) =>
      latestRecords(services, name, await endsOf(name), deadline(READ_TIMEOUT_MS, signal)),
    )
    http.get<Named>(`${ROUTE}/dead-letters`, SHOWS_RECORDS, async ({ params: { name } }) => {
      const table = await tableOf(name)
      return table ? deadLetters(services, name, table, signal) : []
    })
    return {}
  },
})

function noSuchTopic(name: string): IcebridgeError {
  return new IcebridgeError('missing', `There is no topic ${name}.`)
}
