// The host's side of a detach: a restart that no task can hold up, and a start that hides Kafka.
import { expect, test } from 'vitest'
import { connector, provider, service } from '../../../runtime/plugin.ts'
import { Connectors, DETACHED, Installation, Restart } from '../../../runtime/services.ts'
import { optional, text } from '../../../runtime/settings.ts'
import { boot } from '../../support/boot.ts'
import { eventually } from '../../support/eventually.ts'

test('a detached worker leaves a stuck task behind, and then runs nothing that needs Kafka', async () => {
  const Kafka = service<string>('kafka')
  let isRunning = false
  const parts = [
    provider({
      name: 'kafka',
      config: { 'bootstrap.servers': optional(text('Kafka.')) },
      needs: { connectors: Connectors },
      provides: { kafka: Kafka },
      enabled: (config) => config['bootstrap.servers'] !== undefined,
      async start({ services }) {
        await services.connectors.ensure('stuck', { 'connector.class': 'Stuck' })
        return { kafka: 'running' }
      },
    }),
    connector({
      name: 'Stuck',
      type: 'source',
      config: {},
      needs: { kafka: Kafka },
      async *plan() {
        yield [{}]
      },
      run() {
        isRunning = true
        return new Promise(() => undefined)
      },
    }),
  ]
  const before = await boot([parts], { 'bootstrap.servers': '127.0.0.1:1' })
  await eventually(() => isRunning)
  await before.get(Installation).pin(DETACHED, 'now')
  before.get(Restart)()
  await before.stop()

  const after = await boot([parts], before.settings)
  expect(() => after.get(Kafka)).toThrow('not running')
  expect(await after.get(Connectors).status('stuck')).toBeUndefined()
})
