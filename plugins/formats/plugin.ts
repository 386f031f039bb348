// Wires the Schema Registry client and the topic settings that say how values are read.
import { provider } from '../../runtime/plugin.ts'
import { optional, text } from '../../runtime/settings.ts'
import { Topics } from '../topics/service.ts'
import { SchemaCache } from './cache.ts'
import { RegistryClient } from './registry-client.ts'
import { resolveSchema, resolveSubject } from './resolve.ts'
import { Formats } from './service.ts'
import { endpointsOf, registrySettings } from './settings.ts'
import { TopicSchemas } from './topic-schemas.ts'
import { topicSettings } from './topic-settings.ts'

export { topicSettings }

export default provider({
  name: 'formats',
  config: {
    ...registrySettings,
    'schema.files.dir': optional(
      text("The only folder that a topic's `value.schema.file` may be in. Unset, none is read."),
    ),
  },
  needs: { topics: Topics },
  provides: { formats: Formats },
  async start({ config, services, signal }) {
    const endpoints = endpointsOf(config)
    const client = new RegistryClient(endpoints, config['schema.registry.timeout.ms'], signal)
    const registry = endpoints.length > 0 ? client : undefined
    const cache = new SchemaCache((schemaId) => resolveSchema(client, schemaId))
    const topicSchemas = new TopicSchemas({ directory: config['schema.files.dir'], registry })
    const settingsOf = services.topics.declare(
      topicSettings,
      (settings, _name, before): Promise<void> =>
        topicSchemas.check(settings, before && settingsOf(before)),
    )
    const formats: Formats = {
      valueFormat: (topic) => settingsOf(topic)['value.format'],
      topicSchema: (topic) => topicSchemas.of(settingsOf(topic)),
      resolve: async (schemaId) => (registry ? cache.resolve(schemaId) : { kind: 'no-registry' }),
      latest: async (subject) =>
        registry ? resolveSubject(registry, subject, undefined) : { kind: 'no-registry' },
      async checkRegistry() {
        await registry?.get('/schemas/ids/1', (schema) => schema)
      },
    }
    return { formats }
  },
})
