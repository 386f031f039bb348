// MirrorMaker 2's source connector in a Kafka Connect worker, which stays warm between copies.
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { KAFKA_VERSION } from '../../../plugins/demo/local-kafka.ts'
import { isHealthy } from '../../../plugins/demo/local-worker.ts'
import { fetchJars, jdkProgram } from '../../../plugins/demo/maven.ts'
import { LOOPBACK, reservePorts } from '../../../plugins/demo/ports.ts'
import { Program } from '../../../plugins/demo/programs.ts'
import { atEnd, scratchFolder, showLogOnFailure } from '../../support/cleanup.ts'
import type { Cluster } from '../../support/kafka.ts'
import { BULK } from './clients.ts'
import { SCALE } from './rounds.ts'
import { SERVER_JVM } from './sides.ts'

const BYTES = 'org.apache.kafka.connect.converters.ByteArrayConverter'

export interface MirrorMaker {
  readonly pid: number | undefined
  /** Begins to copy to the target's topic of the same name. */
  start(topic: string): Promise<void>
  stop(topic: string): Promise<void>
}

/** It copies records and nothing else, as the mirror does. */
function connectorSettings(source: Cluster, target: Cluster, topic: string) {
  return {
    'connector.class': 'org.apache.kafka.connect.mirror.MirrorSourceConnector',
    'replication.policy.class': 'org.apache.kafka.connect.mirror.IdentityReplicationPolicy',
    'tasks.max': String(2 * SCALE),
    topics: topic,
    'source.cluster.alias': 'source',
    'target.cluster.alias': 'target',
    'source.cluster.bootstrap.servers': source.bootstrapServers,
    'target.cluster.bootstrap.servers': target.bootstrapServers,
    'source.consumer.max.poll.records': '5000',
    'source.consumer.receive.buffer.bytes': '-1',
    'emit.offset-syncs.enabled': 'false',
    'sync.topic.acls.enabled': 'false',
    'sync.topic.configs.enabled': 'false',
  }
}

export async function startMirrorMaker(source: Cluster, target: Cluster): Promise<MirrorMaker> {
  const classPath = await fetchJars(`mirror-maker-${KAFKA_VERSION}`, [
    `org.apache.kafka:connect-mirror:${KAFKA_VERSION}`,
    `org.apache.kafka:connect-runtime:${KAFKA_VERSION}`,
    'org.slf4j:slf4j-simple:1.7.36',
  ])
  const folder = await scratchFolder('mirror-maker')
  const ports = await reservePorts()
  const url = `http://${LOOPBACK}:${ports.first}`
  const settings = [
    `bootstrap.servers=${target.bootstrapServers}`,
    `listeners=${url}`,
    `key.converter=${BYTES}`,
    `value.converter=${BYTES}`,
    `header.converter=${BYTES}`,
    `offset.storage.file.filename=${join(folder, 'offsets')}`,
    'plugin.discovery=service_load',
    'producer.send.buffer.bytes=-1',
    ...Object.entries(BULK).map(([key, value]) => `producer.${key}=${value}`),
  ]
  const path = join(folder, 'worker.properties')
  await writeFile(path, settings.join('\n'))
  const program = new Program('MirrorMaker', jdkProgram('java'), [
    ...[...SERVER_JVM, '-Xms256m', '-Xmx2g', '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn'],
    ...['-cp', classPath, 'org.apache.kafka.connect.cli.ConnectStandalone', path],
  ])
  atEnd(() => program.stop('SIGKILL').finally(ports.release))
  showLogOnFailure(program)
  await program.ready(() => isHealthy(`${url}/health`))

  async function call(method: string, route: string, body?: object): Promise<void> {
    const request = { method, headers: { 'content-type': 'application/json' } }
    const response = await fetch(url + route, { ...request, body: JSON.stringify(body) })
    const answer = await response.text()
    if (!response.ok) throw new Error(`MirrorMaker refused ${method} ${route}: ${answer}`)
  }

  return {
    pid: program.child.pid,
    start: (topic) =>
      call('PUT', `/connectors/${topic}/config`, connectorSettings(source, target, topic)),
    stop: (topic) => call('DELETE', `/connectors/${topic}`),
  }
}
