// A migrated topic has the settings and defaults of whatever Kafka it came from.
import { expect, test } from 'vitest'
import { editedSettings } from '../../plugins/standalone/admin/edits.ts'
import { topicEntries } from '../../plugins/standalone/admin/entries.ts'
import { EditOperation } from '../../plugins/topics/service.ts'
import { ConfigSource } from '../../schemas/kafka/configs.ts'

const settings = { 'message.format.version': '3.0-IV1', 'segment.bytes': '1024' }
const defaults = { 'retention.ms': '3600000', 'cleanup.policy': 'compact', 'flush.messages': '1' }

test.each([
  ['message.format.version', '3.0-IV1', ConfigSource.TOPIC],
  ['segment.bytes', '1024', ConfigSource.TOPIC],
  ['retention.ms', '3600000', ConfigSource.CLUSTER_DEFAULT],
  ['retention.bytes', '-1', ConfigSource.DEFAULT],
  ['diskless.enable', 'true', ConfigSource.TOPIC],
])('%s is described as %s', (name, value, configSource) => {
  const entries = topicEntries({ settings, defaults }, {}).filter((entry) => entry.name === name)
  expect(entries).toMatchObject([{ value, configSource }])
})

test('what Kafka 4.2 would refuse blocks no other change, and can be deleted', () => {
  const edits = [
    { name: 'cleanup.policy', value: ' delete', configOperation: EditOperation.APPEND },
    { name: 'message.format.version', value: null, configOperation: EditOperation.DELETE },
  ]
  expect(editedSettings(settings, defaults, edits, {})).toEqual({
    'segment.bytes': '1024',
    'cleanup.policy': 'compact,delete',
  })
})
