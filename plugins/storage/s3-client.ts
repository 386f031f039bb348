// An S3 client that keeps to what every S3-compatible store understands.
import { createHash } from 'node:crypto'
import { S3Client } from '@aws-sdk/client-s3'
import type { Meter } from './meter.ts'
import { meterRequests } from './s3-meter.ts'
import type { Credentials } from './service.ts'

export interface S3Options {
  readonly endpoint: string | undefined
  readonly region: string | undefined
  readonly pathStyle: boolean
  /** For one attempt at one request, its body included. */
  readonly timeoutMs: number
  /** Unset, those that the AWS SDK finds. */
  readonly credentials?: Credentials
  /** For other programs' objects, whose keys may hold any character. */
  readonly takesAnyKey?: boolean
  /** A client whose connections are to be shared. */
  readonly sibling?: S3Client
  readonly meter?: Meter
}

interface OutgoingRequest {
  headers: Record<string, string>
  body?: string
}

const MAX_SOCKETS = 64

export function createS3Client(options: S3Options): S3Client {
  const agent = { keepAlive: true, maxSockets: MAX_SOCKETS }
  const client = new S3Client({
    endpoint: options.endpoint,
    region: options.region,
    credentials: options.credentials && { ...options.credentials },
    forcePathStyle: options.pathStyle,
    // The store retries by itself, so that a retry also covers a body that stalls.
    maxAttempts: 1,
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
    expectContinueHeader: false,
    requestHandler: options.sibling?.config.requestHandler ?? {
      httpAgent: agent,
      httpsAgent: agent,
    },
  })
  client.middlewareStack.add(
    (next, { commandName }) =>
      (call) => {
        const request = call.request as OutgoingRequest
        if (commandName === 'DeleteObjectsCommand') useMd5(request)
        // Hashing a body for the signature doubles an upload's CPU, and the CRC already covers it.
        if ('x-amz-checksum-crc32c' in request.headers) {
          request.headers['x-amz-content-sha256'] = 'UNSIGNED-PAYLOAD'
        }
        return next(call)
      },
    { step: 'build', priority: 'low' },
  )
  if (options.meter) meterRequests(client, options.meter)
  return client
}

/** A bulk delete needs a checksum, and MD5 is the only one that all stores take. */
function useMd5(request: OutgoingRequest): void {
  for (const name of Object.keys(request.headers)) {
    if (/^x-amz-(sdk-)?checksum-/i.test(name)) delete request.headers[name]
  }
  request.headers['content-md5'] = createHash('md5')
    .update(request.body ?? '')
    .digest('base64')
}
