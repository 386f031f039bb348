// Provides `Costs`, and serves a topic's bills.
import { provider } from '../../../runtime/plugin.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import { PLAN_SETTINGS, PRICES } from '../../migration/service.ts'
import { Lags } from '../lag/types.ts'
import { SERVICES } from '../needs.ts'
import type { CostView } from '../views.ts'
import { billsOf } from './bills.ts'
import { startCounting } from './counting.ts'
import { footprintOf } from './footprint.ts'
import { ratesFrom } from './rates.ts'
import { Costs } from './types.ts'
import { MIGRATIONS, readUsage } from './usage-store.ts'

/** The route answers from the last bills for this long. */
const FRESH_MS = 5000

export const costProvider = provider({
  name: 'monitor-costs',
  config: { ...PRICES, 'plan.zones': PLAN_SETTINGS['plan.zones'] },
  needs: { ...SERVICES, lags: Lags },
  provides: { costs: Costs },
  async start(context) {
    const { config, services } = context
    const { database, cluster, topics, lags, http } = services
    await database.migrate('monitor-usage', MIGRATIONS)
    const save = startCounting(context, services)
    let last = { bills: new Map<string, CostView>(), untilMs: 0 }

    const costs: Costs = {
      async usage() {
        await save()
        return new Map(
          [...(await readUsage(database))].map(([name, { total }]) => [
            name,
            { producedBytes: total.produced_bytes, fetchedBytes: total.fetched_bytes },
          ]),
        )
      },
      async bills(statuses, kafka) {
        await save()
        const countedOf = ratesFrom(await readUsage(database), Date.now())
        const gateways = (await cluster.members()).filter(({ roles }) => roles.includes('gateway'))
        const gatewayZones = new Set(gateways.flatMap(({ zone }) => zone ?? [])).size
        const site = { prices: config, zones: config['plan.zones'], gatewayZones }
        const bills = new Map<string, CostView>()
        for (const status of statuses) {
          const { name } = status
          const counted = countedOf(name)
          const footprint = footprintOf(status, topics.byName(name), kafka.get(name), counted)
          const { running, asClassic } = billsOf(counted.rates, footprint, site)
          bills.set(name, { counted_seconds: counted.seconds, running, as_classic: asClassic })
        }
        last = { bills, untilMs: performance.now() + FRESH_MS }
        return bills
      },
    }

    http.get<{ Params: { name: string } }>('/monitor/topics/:name/cost', async ({ params }) => {
      const { name } = params
      if (performance.now() > last.untilMs || !last.bills.has(name)) {
        const statuses = await (topics.byName(name) ? topics.statuses() : topics.classicStatuses())
        await costs.bills(statuses, (await lags.ends()).topics)
      }
      const view = last.bills.get(name)
      if (view === undefined) throw new IcebridgeError('missing', `There is no topic ${name}.`)
      return view
    })
    return { costs }
  },
})
