// Wires the survey to the overview, the history and the installation's gauges.
import { provider } from '../../../runtime/plugin.ts'
import { duration } from '../../../runtime/settings.ts'
import { pause } from '../../../runtime/waiting.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import { Costs } from '../cost/types.ts'
import { Lags } from '../lag/types.ts'
import { SERVICES } from '../needs.ts'
import { DEFINITIONS } from './gauges.ts'
import { Surveyor } from './surveyor.ts'

export const surveyProvider = provider({
  name: 'monitor-survey',
  config: {
    'monitor.interval.ms': duration(
      "How often a worker adds to the dashboard's history while nobody looks. 0 is never.",
      30_000,
    ),
  },
  needs: { ...SERVICES, lags: Lags, costs: Costs },
  provides: {},
  async start({ config, services, signal, spawn, log }) {
    const { http, metrics, topics } = services
    const surveyor = new Surveyor(services, signal)

    http.get('/monitor/overview', async () => (await surveyor.survey()).overview)
    http.get<{ Params: { name: string } }>(
      '/monitor/topics/:name/history',
      async ({ params: { name } }) => {
        const { statuses, overview } = await surveyor.survey()
        const isKnown = statuses.some((status) => status.name === name) || topics.byName(name)
        // While a source is silent, the topic may well exist.
        if (isKnown || overview.problems.length > 0) return surveyor.ring.history(name)
        throw new IcebridgeError('missing', `There is no topic named ${name}.`)
      },
    )

    const gauges = DEFINITIONS.map(({ name, help, labels, samples }) => ({
      gauge: metrics[name.endsWith('_total') ? 'total' : 'gauge'](name, help, labels),
      samples,
    }))
    metrics.beforeScrape(async () => {
      const survey = await surveyor.survey()
      for (const { gauge, samples } of gauges) gauge.replace(samples(survey))
    })

    const intervalMs = config['monitor.interval.ms']
    spawn('surveying', async () => {
      while (intervalMs > 0) {
        await pause(intervalMs, signal)
        if (signal.aborted) return
        await surveyor.survey().catch((error) => log.warn({ err: error }, 'A survey failed'))
      }
    })
    return {}
  },
})
