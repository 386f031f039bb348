// A standalone worker answers hostile requests or hangs up, and keeps its memory and its other clients.
import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import {
  APIS,
  type Api,
  ApiVersions,
  DescribeConfigs,
  decodeResponse,
  Fetch,
  JoinGroup,
  Produce,
  SyncGroup,
} from '../../schemas/kafka/codec.ts'
import { peakMib } from '../bench/usage.ts'
import { batchOf, openWire, type Wire } from '../interop/gateway/wire.ts'
import { Dice } from '../support/dice.ts'
import { startWorker } from '../support/worker.ts'
import { RUNS, SEED } from './fuzzer.ts'
import { Requests } from './hostile-requests.ts'
import { SCENE_SETTINGS, setScene } from './scene.ts'

const RUNS_PER_API = Math.ceil(RUNS / 20)
/** So many topics have more partitions than one request may create, which would take long. */
const FLOOD_ELEMENTS = Math.max(RUNS, 1001)
const MAX_PEAK_MIB = 768
const MAX_ANSWER_BYTES = 2 ** 21 + 1024 * FLOOD_ELEMENTS
/** DescribeConfigs lists every setting of a resource, and so has a lower limit of its own. */
const MAX_CONFIGS_BYTES = 8192 * FLOOD_ELEMENTS
const HANG_MS = 120_000
/** These may rightly wait for as long as they ask to, or get no answer. */
const PATIENT: readonly Api[] = [Fetch, JoinGroup, SyncGroup, Produce]
const PATIENCE_MS = 200
/** An error in the log, a warning of Node's, or the words of a `TypeError` or a `RangeError`. */
const SLIP =
  /"level":"(error|fatal)"|\(node:\d+\)|Cannot (read|convert)|is not (a function|iterable)|out of range\. It|call stack/

const worker = await startWorker(SCENE_SETTINGS, { NODE_OPTIONS: '--max-old-space-size=1024' })
const bystander = await openWire(worker)
await bystander.create('bystander')
const { apiKeys } = await bystander.call(ApiVersions, 0, {})
const OFFERED = APIS.flatMap((api) =>
  apiKeys
    .filter(({ apiKey }) => apiKey === api.key)
    .map(({ minVersion, maxVersion }) => ({
      api,
      name: api.name,
      min: Math.max(minVersion, api.minVersion),
      max: maxVersion,
    })),
)

/** Gives the answer's size, or 0 if there is none. */
async function send(wire: Wire, api: Api, version: number, body: object): Promise<number> {
  const timer = setTimeout(() => wire.socket.destroy(new Error('hang')), HANG_MS)
  const frame = await wire.exchange(wire.frame(api, version, body)).catch(() => undefined)
  clearTimeout(timer)
  if (wire.socket.errored?.message === 'hang') throw new Error('It neither answers nor hangs up.')
  if (frame) decodeResponse(api, version, frame)
  return frame?.length ?? 0
}

let judgedLog = ''

async function checkWorker(): Promise<void> {
  expect((await bystander.produce('bystander', batchOf('still here'))).errorCode).toBe(0)
  const { log, child } = worker.program
  const news = log.startsWith(judgedLog) ? log.slice(judgedLog.length) : log
  judgedLog = log
  const slips = news.split('\n').filter((line) => SLIP.test(line))
  expect(slips.slice(0, 3).map((line) => line.slice(0, 1000))).toEqual([])
  if (process.platform === 'linux') expect(peakMib(child.pid)).toBeLessThan(MAX_PEAK_MIB)
}

describe.for(OFFERED)('$name', ({ api, min, max }) => {
  test('with hostile values', async () => {
    const requests = new Requests(api, await setScene(bystander, `hostile-${api.key}`))
    for (let seed = SEED; seed < SEED + RUNS_PER_API; seed++) {
      const dice = new Dice(seed)
      const version = dice.between(min, max)
      const wire = await openWire(worker)
      const sent = send(wire, api, version, requests.hostile(version, dice))
      await (PATIENT.includes(api) ? Promise.race([sent, sleep(PATIENCE_MS)]) : sent)
      wire.socket.destroy()
      expect(await sent, `FUZZ_SEED=${seed}`).toBeLessThan(MAX_ANSWER_BYTES)
    }
    await checkWorker()
  })

  test('with long lists', async () => {
    const requests = new Requests(api, await setScene(bystander, `flood-${api.key}`))
    const maxBytes = api === DescribeConfigs ? MAX_CONFIGS_BYTES : MAX_ANSWER_BYTES
    for (const list of requests.lists(max)) {
      for (const isVaried of [false, true]) {
        const wire = await openWire(worker)
        const size = await send(wire, api, max, requests.flood(max, list, FLOOD_ELEMENTS, isVaried))
        wire.socket.destroy()
        expect(size, `the answer to ${list.name}`).toBeLessThan(maxBytes)
      }
    }
    await checkWorker()
  })
})
