// Every version of every API, through the wire and back.
import fc from 'fast-check'
import { expect, onTestFinished, test, vi } from 'vitest'
import { isKind } from '../../../schemas/errors.ts'
import {
  APIS,
  decodeRequest,
  decodeResponse,
  encodeRequest,
  encodeResponse,
  Metadata,
} from '../../../schemas/kafka/codec.ts'
import { FrameSplitter, sizePrefix } from '../../../schemas/kafka/frames.ts'
import { bytes, struct } from './arbitraries.ts'
import { hex } from './frames-by-hand.ts'

function unframed(chunks: Buffer[]): Buffer {
  const whole = Buffer.concat(chunks)
  expect(whole.readInt32BE()).toBe(whole.length - 4)
  return whole.subarray(4)
}

test.for(APIS.map((api) => [api.name, api] as const))('%s survives the wire', ([, api]) => {
  for (let apiVersion = api.minVersion; apiVersion <= api.maxVersion; apiVersion++) {
    const header = { apiVersion, correlationId: -5, clientId: 'żółć' }
    const options = { seed: apiVersion, numRuns: 6 }
    for (const body of fc.sample(struct(api.request, apiVersion, api), options)) {
      const frame = unframed(encodeRequest(api, header, body))
      expect(decodeRequest(api, frame)).toMatchObject({ header, body })
      expect(() => decodeRequest(api, frame.subarray(0, -1))).toThrow('Malformed')
    }
    for (const body of fc.sample(struct(api.response, apiVersion, api), options)) {
      const frame = unframed(encodeResponse(api, header, body))
      expect(decodeResponse(api, apiVersion, frame)).toMatchObject({ body })
    }
    // Every default must be legal in every version.
    decodeRequest(api, unframed(encodeRequest(api, header, {})))
    decodeResponse(api, apiVersion, unframed(encodeResponse(api, header, {})))
  }
})

test('a damaged request is decoded or called invalid', () => {
  for (const api of APIS) {
    const header = { apiVersion: api.maxVersion, correlationId: 1, clientId: null }
    const damage = fc.tuple(struct(api.request, api.maxVersion, api), fc.nat(), fc.nat(255))
    for (const [body, at, byte] of fc.sample(damage, { seed: api.key, numRuns: 25 })) {
      const frame = Buffer.concat(encodeRequest(api, header, body)).subarray(4)
      frame[at % frame.length] = byte
      try {
        decodeRequest(api, frame)
      } catch (error) {
        if (!isKind(error, 'invalid')) throw error
      }
    }
  }
})

test('a list that claims more than the frame holds is refused', () => {
  expect(() => decodeRequest(Metadata, hex('0003 0001 00000001 ffff 7fffffff'))).toThrow(
    'cannot fit',
  )
})

test('frames are found however the stream is cut', () => {
  const property = fc.property(fc.array(bytes()), fc.integer({ min: 1, max: 30 }), (sent, step) => {
    const stream = Buffer.concat(sent.flatMap((frame) => [sizePrefix(frame.length), frame]))
    const splitter = new FrameSplitter(100)
    const received: Buffer[] = []
    for (let at = 0; at < stream.length; at += step) {
      received.push(...splitter.push(stream.subarray(at, at + step)))
    }
    expect([received, splitter.pendingBytes]).toEqual([sent, 0])
  })
  fc.assert(property, { seed: 1 })
})

test.for([101, -1])('a frame of %d bytes is refused', (sizeBytes) => {
  expect(() => new FrameSplitter(100).push(sizePrefix(sizeBytes))).toThrow('the limit is 100')
})

/** The sizes of the buffers that a splitter takes for a frame, which comes in pieces that end at `ends`. */
function allocationsFor(sizeBytes: number, ends: number[]): number[] {
  const frame = Buffer.alloc(sizeBytes, 'abcdefg')
  const splitter = new FrameSplitter(sizeBytes)
  const first = Buffer.concat([sizePrefix(sizeBytes), frame.subarray(0, ends[0])])
  const allocate = vi.spyOn(Buffer, 'allocUnsafe')
  onTestFinished(() => allocate.mockRestore())
  splitter.push(first)
  const frames = ends.flatMap((end, index) => splitter.push(frame.subarray(end, ends[index + 1])))
  expect(frames.map((received) => received.equals(frame))).toEqual([true])
  return allocate.mock.calls.map(([allocatedBytes]) => allocatedBytes)
}

test('a frame that comes in full reads is copied once, however small its first piece', () => {
  expect(allocationsFor(2 ** 22, [3, 3 + 2 ** 16, 2 ** 20])).toEqual([2 ** 22])
})

test('a frame that trickles in gets memory in proportion to what has come', () => {
  expect(allocationsFor(2 ** 20, [0, 10, 20, 1000])).toEqual([20, 2000, 2 ** 20])
})
