// Mutated requests of every API and version are decoded or refused, and can be relayed if decoded.
import fc from 'fast-check'
import { expect, test } from 'vitest'
import {
  APIS,
  decodeRequest,
  decodeRequestHeader,
  encodeRequest,
} from '../../schemas/kafka/codec.ts'
import { FrameSplitter, sizePrefix } from '../../schemas/kafka/frames.ts'
import { struct } from '../unit/kafka/arbitraries.ts'
import { fuzz, RUNS } from './fuzzer.ts'

/** There are some hundreds of versions. */
const RUNS_PER_VERSION = Math.ceil(RUNS / 10)

test.for(APIS.map((api) => [api.name, api] as const))('%s', async ([, api]) => {
  for (let apiVersion = api.minVersion; apiVersion <= api.maxVersion; apiVersion++) {
    const header = { apiVersion, correlationId: 1, clientId: 'fuzz' }
    const bodies = fc.sample(struct(api.request, apiVersion, api), { seed: 1, numRuns: 5 })
    await fuzz({
      runs: RUNS_PER_VERSION,
      seeds: bodies.map((body) => Buffer.concat(encodeRequest(api, header, body)).subarray(4)),
      parse(frame) {
        const { correlationId } = decodeRequestHeader(frame)
        const request = decodeRequest(api, frame)
        expect(request.header.correlationId).toBe(correlationId)
        return encodeRequest(api, request.header, request.body as object)
      },
    })
  }
})

test('a stream of frames', async () => {
  const frames = [0, 5, 40].flatMap((size) => [sizePrefix(size), Buffer.alloc(size, 1)])
  await fuzz({
    seeds: [Buffer.concat(frames)],
    parse(stream) {
      const splitter = new FrameSplitter(2 ** 30)
      for (let at = 0; at < stream.length; at += 7) splitter.push(stream.subarray(at, at + 7))
      expect(splitter.pendingBytes).toBeLessThanOrEqual(stream.length)
    },
  })
})
