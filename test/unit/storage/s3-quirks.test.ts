// The ways in which S3-compatible stores fall short, played by a stand-in.
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { buffer } from 'node:stream/consumers'
import { expect, test } from 'vitest'
import { S3Store } from '../../../plugins/storage/s3.ts'
import { S3_REGION } from '../../support/aws.ts'
import { atEnd } from '../../support/cleanup.ts'

type Answer = (request: IncomingMessage, response: ServerResponse, body: Buffer) => unknown

async function storeOn(answer: Answer, timeoutMs = 30_000) {
  const server = createServer(async (request, response) =>
    answer(request, response, await buffer(request)),
  )
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  const options = { endpoint, region: S3_REGION, pathStyle: true, timeoutMs }
  const store = new S3Store('bucket', 'p/', options)
  atEnd(() => {
    store.close()
    server.close().closeAllConnections()
  })
  return store
}

function refuse(response: ServerResponse, status: number, code: string) {
  response.writeHead(status).end(`<Error><Code>${code}</Code><Message>${code}</Message></Error>`)
}

test('a store that rejects the CRC header is asked with it only once', async () => {
  const withCrc: boolean[] = []
  const store = await storeOn((request, response) => {
    withCrc.push('x-amz-checksum-crc32c' in request.headers)
    return withCrc.at(-1) ? refuse(response, 501, 'NotImplemented') : response.end()
  })
  await store.put('a', [Buffer.from('1')])
  await store.put('b', [Buffer.from('2')])
  expect(withCrc).toEqual([true, false, false])
})

test('a bulk delete carries an MD5 and no CRC, and reports each denied key', async () => {
  const store = await storeOn(({ headers }, response, body) => {
    const hasCrc = Object.keys(headers).some((name) => name.includes('checksum'))
    if (hasCrc || headers['content-md5'] !== createHash('md5').update(body).digest('base64')) {
      return refuse(response, 400, 'MissingContentMD5')
    }
    const denied = '<Key>p/a</Key><Code>AccessDenied</Code><Message>Access Denied</Message>'
    return response.end(`<DeleteResult><Error>${denied}</Error></DeleteResult>`)
  })
  expect(await store.delete(['a', 'b'])).toEqual(new Map([['a', 'Access Denied']]))
})

test('without bulk delete, objects go one by one', async () => {
  const deleted: unknown[] = []
  const store = await storeOn((request, response) => {
    if (request.method === 'POST') return refuse(response, 501, 'NotImplemented')
    deleted.push(request.url?.split('?')[0])
    return response.writeHead(204).end()
  })
  expect(await store.delete(['a', 'b'])).toEqual(new Map())
  expect(deleted).toEqual(['/bucket/p/a', '/bucket/p/b'])
})

test('a body that stalls half way is fetched again', async () => {
  let requests = 0
  const store = await storeOn((_, response) => {
    response.writeHead(200, { 'content-length': 4 }).write('ab')
    if (++requests > 1) response.end('cd')
  }, 1500)
  expect(String(await store.get('a'))).toBe('abcd')
})

test('a full store is unavailable, and says why', async () => {
  const store = await storeOn((_, response) => refuse(response, 507, 'XMinioStorageFull'))
  await expect(store.put('a', [])).rejects.toMatchObject({
    kind: 'unavailable',
    message: 'Cannot write s3://bucket/p/a: XMinioStorageFull',
  })
})

test('large uploads that overlap and are tried again each arrive with their own bytes', async () => {
  const stored = new Map<string, Buffer>()
  let requests = 0
  const store = await storeOn(({ url = '' }, response, body) => {
    if (++requests === 2 || requests === 7) return refuse(response, 503, 'SlowDown')
    stored.set(url.slice('/bucket/p/'.length).split('?')[0] ?? '', body)
    return response.end()
  })
  const chunksOf = (key: string) => [Buffer.alloc(2 ** 20, key), Buffer.from(key)]
  const lanes = ['abcd', 'efgh', 'ijkl']
  await Promise.all(
    lanes.map(async (keys) => {
      for (const key of keys) await store.put(key, chunksOf(key))
    }),
  )
  const intact = [...stored].filter(([key, body]) => body.equals(Buffer.concat(chunksOf(key))))
  expect(intact.map(([key]) => key).sort()).toEqual([...lanes.join('')])
})
