// `icebridge demo` on a Kafka of the user's own. test/package runs it with the Kafka that it starts.
import { readdir } from 'node:fs/promises'
import { describe, expect, test } from 'vitest'
import { LOOPBACK, reservePorts } from '../../plugins/demo/ports.ts'
import { Program } from '../../plugins/demo/programs.ts'
import { AWS_ENV } from '../support/aws.ts'
import { atEnd, scratchFolder, showLogOnFailure } from '../support/cleanup.ts'
import { expectFlawlessDemo } from '../support/demo.ts'
import { eventually } from '../support/eventually.ts'
import { administer, createTopic, startKafka } from '../support/kafka.ts'
import { lacks } from '../support/needs.ts'
import { runPython } from '../support/python.ts'
import { icebridge, MAIN } from '../support/worker.ts'

describe('icebridge demo', () => {
  test.skipIf(lacks('kafka', 'python'))(
    'migrates, can be queried as it says, and cleans up',
    async () => {
      const kafka = await startKafka()
      await createTopic(kafka, 'orders')
      const temporary = await scratchFolder()
      const args = [MAIN, 'demo', '--keep', '--bootstrap-server', kafka.bootstrapServers]
      const env = { ...AWS_ENV, TMPDIR: temporary }
      const demo = new Program('The demo', process.execPath, args, { env })
      showLogOnFailure(demo)
      atEnd(() => demo.stop())
      await demo.ready(() => demo.log.includes('Ctrl-C'))
      expectFlawlessDemo(demo.log)

      const snippet = /from pyiceberg.*\n.*\n.*/.exec(demo.log)?.[0] ?? ''
      // Arrow's threads can abort the interpreter while it shuts down.
      const leave = '\nimport os, sys; sys.stdout.flush(); os._exit(0)'
      expect(await runPython(snippet.replace(/^ +/gm, '') + leave)).toContain('total_cents: int64')

      expect(await demo.stop('SIGINT')).toBe(0)
      expect(await readdir(temporary)).toEqual([])
      await eventually(async () => {
        const topics = await administer(kafka, (admin) => admin.listTopics())
        expect(topics.filter((name) => !name.startsWith('__'))).toEqual(['orders'])
      })
    },
  )

  test('names a Kafka that it cannot reach', async () => {
    const address = `${LOOPBACK}:${(await reservePorts()).first}`
    const { status, stderr } = await icebridge(['demo', '--bootstrap-server', address])
    expect(status).toBe(1)
    expect(stderr).toContain(`Cannot reach Kafka at ${address}`)
  })

  test('refuses an address without a port', async () => {
    const { status, stderr } = await icebridge(['demo', '--bootstrap-server', LOOPBACK])
    expect(status).toBe(2)
    expect(stderr).toContain('must be HOST:PORT')
  })
})
