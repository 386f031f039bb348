// What the gateway asks a broker about a client's rights, and what it makes of the answers.
import { afterEach, expect, test, vi } from 'vitest'
import { saslHandshake } from '../../../plugins/gateway/apis/sasl.ts'
import { guardOf } from '../../../plugins/gateway/guard.ts'
import { Rights } from '../../../plugins/gateway/rights.ts'
import { Session } from '../../../plugins/gateway/session.ts'
import {
  decodeResponse,
  encodeRequest,
  encodeResponse,
  SaslHandshake,
} from '../../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'

const POLICY = { cacheMs: 3000, needsLogin: false }
const [READ, EVERYTHING, NOT_TOLD] = [1 << 3, 0xdf8, -(2 ** 31)]

function brokerWith(bits: Record<string, number>, aclsErrorCode = 0) {
  const clock = vi.spyOn(performance, 'now').mockReturnValue(0)
  const rights = new Rights(POLICY)
  const questions: string[] = []
  const ask = async (api, _version, { topics = [] }) => {
    questions.push([api.name, ...topics.map(({ name }) => name)].join(' '))
    const known = topics.filter(({ name }) => name in bits)
    const answers = known.map(({ name }) => ({ name, topicAuthorizedOperations: bits[name] }))
    return { errorCode: aclsErrorCode, topics: answers }
  }
  const allowedAt = async (nowMs: number, names: string[], right = 'read') => {
    clock.mockReturnValue(nowMs)
    return [...(await rights.among(names, right, ask))]
  }
  return { questions, allowedAt }
}

afterEach(() => void vi.restoreAllMocks())

test('a right is believed for a while, and a denial or a silence never', async () => {
  const bits = { a: READ, b: NOT_TOLD }
  const { questions, allowedAt } = brokerWith(bits)
  expect(await allowedAt(0, ['a', 'b', 'c'])).toEqual(['a'])
  expect(await allowedAt(0, ['a'], 'write')).toEqual([])
  Object.assign(bits, { a: 0, b: READ })
  expect(await allowedAt(2999, ['a', 'b'])).toEqual(['a', 'b'])
  expect(await allowedAt(3000, ['a', 'b'])).toEqual(['b'])
  expect(questions).toEqual(['Metadata a b c', 'Metadata a', 'Metadata b', 'Metadata a'])
})

test('a transactional id is believed for a while, and only on a known answer', async () => {
  const clock = vi.spyOn(performance, 'now')
  const rights = new Rights(POLICY)
  const mayUse = (nowMs: number, id: string, partitionErrorCode: number) => {
    clock.mockReturnValue(nowMs)
    const resultsByTopicV3AndBelow = [{ resultsByPartition: [{ partitionErrorCode }] }]
    return rights.mayUseId(id, 'topic', async () => ({ resultsByTopicV3AndBelow }))
  }
  const [granted, denied] = [
    ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
    ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
  ]
  expect(await mayUse(0, 'a', ErrorCode.UNKNOWN_SERVER_ERROR)).toBe(false)
  expect(await mayUse(0, 'a', granted)).toBe(true)
  expect(await mayUse(2999, 'a', denied)).toBe(true)
  expect(await mayUse(3000, 'a', denied)).toBe(false)
  expect(await mayUse(3000, 'a', granted)).toBe(true)
  expect(await mayUse(3000, 'b', denied)).toBe(false)
})

test('a broker without an authorizer is asked about no topic again', async () => {
  const { questions, allowedAt } = brokerWith({ a: EVERYTHING }, ErrorCode.SECURITY_DISABLED)
  for (const nowMs of [0, 1000, 5000, 20_000]) await allowedAt(nowMs, ['a'])
  expect(await allowedAt(34_000, ['b'], 'delete')).toEqual(['b'])
  expect(questions).toEqual(['Metadata a', 'DescribeAcls', 'Metadata'])
})

test('every right on one topic says nothing about another', async () => {
  const { allowedAt } = brokerWith({ a: EVERYTHING, b: 0 }, ErrorCode.CLUSTER_AUTHORIZATION_FAILED)
  expect(await allowedAt(0, ['a'])).toEqual(['a'])
  expect(await allowedAt(0, ['b'])).toEqual([])
})

test('a topic that turns diskless after the question is not served on the old answer', async () => {
  const ref = { name: 'a' }
  let to = 'kafka'
  const vouch = vi.fn(async () => new Set(['a']))
  const place = await guardOf([ref], vouch)(() => ({ to, topic: ref }))
  expect(vouch).not.toHaveBeenCalled()
  to = 'log'
  expect(place(ref).to).toBe('held')
})

test('a mechanism that cannot pass is refused, though the broker has it', async () => {
  const header = { apiVersion: 1, correlationId: 1, clientId: null }
  const unframed = (chunks: readonly Buffer[]) => Buffer.concat(chunks).subarray(4)
  const offer = encodeResponse(SaslHandshake, header, { mechanisms: ['GSSAPI', 'PLAIN'] })
  const channel = { exchange: async () => unframed(offer) }
  const session = new Session(channel, {}, { ...POLICY, needsLogin: true })
  const request = unframed(encodeRequest(SaslHandshake, header, { mechanism: 'GSSAPI' }))
  const answer = unframed(await saslHandshake.handle(request, session, {}))
  expect(decodeResponse(SaslHandshake, 1, answer).body).toEqual({
    errorCode: ErrorCode.UNSUPPORTED_SASL_MECHANISM,
    mechanisms: ['PLAIN'],
  })
  expect([session.login.isComplete, session.retired.aborted]).toEqual([false, true])
})
