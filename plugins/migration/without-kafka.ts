// What a worker without Kafka answers on the migration's routes.

import { provider } from '../../runtime/plugin.ts'
import { Http } from '../../runtime/services.ts'
import { IcebridgeError } from '../../schemas/errors.ts'
import { WITHOUT_KAFKA } from '../classic/service.ts'
import { Topics } from '../topics/service.ts'
import type { Listed } from './patterns.ts'

const ACTIONS = ['plan', 'migrate', 'cancel', 'rollback', 'finalize', 'adopt']

function refuse(action: string): never {
  throw new IcebridgeError(
    'conflict',
    `This worker has no Kafka behind it, so every topic is diskless and there is nothing to ${action}. Use a worker that has bootstrap.servers.`,
  )
}

export const withoutKafka = provider({
  name: 'migration-without-kafka',
  ...WITHOUT_KAFKA,
  needs: { topics: Topics, http: Http },
  provides: {},
  async start({ services: { topics, http } }) {
    for (const action of ACTIONS) http.post(`/topics/:name/${action}`, async () => refuse(action))
    http.post('/runs', async () => refuse('migrate'))
    http.get('/runs', async () => [])
    http.get('/topic-names', async (): Promise<Listed[]> => {
      await topics.refresh()
      return topics.all().flatMap(({ name, deleted }) => (deleted ? [] : { name, internal: false }))
    })
    return {}
  },
})
