// Counts every HTTP request that an S3 client sends, as the server would.
import type { S3Client } from '@aws-sdk/client-s3'
import type { StoreOperation } from '../../runtime/metrics/tallies.ts'
import type { Meter, StoreRequest } from './meter.ts'

interface Input {
  readonly Key?: string
  readonly Prefix?: string
  readonly Body?: Uint8Array
  readonly Delete?: { readonly Objects: readonly { readonly Key: string }[] }
}

interface Reply {
  readonly statusCode: number
  readonly headers: Readonly<Record<string, string>>
}

function operationOf(command: string): StoreOperation {
  if (/^(Get|Head)/.test(command)) return 'get'
  if (command.startsWith('List')) return 'list'
  return command.startsWith('Delete') ? 'delete' : 'put'
}

function outcomeOf(reply: Reply | undefined): StoreRequest['outcome'] {
  if (reply === undefined) return 'unanswered'
  if (reply.statusCode === 404) return 'missing'
  return reply.statusCode < 300 ? 'ok' : 'failed'
}

export function meterRequests(client: S3Client, meter: Meter): void {
  client.middlewareStack.add(
    (next, { commandName = '' }) =>
      async (call) => {
        const { Key, Prefix, Body, Delete } = call.input as Input
        const operation = operationOf(commandName)
        const keys = Delete?.Objects.map((object) => object.Key) ?? [Key ?? Prefix ?? '']
        const begunMs = performance.now()
        let reply: Reply | undefined
        try {
          const result = await next(call)
          reply = result.response as Reply
          return result
        } finally {
          const size = operation === 'get' ? reply?.headers['content-length'] : Body?.length
          meter({
            operation,
            keys,
            outcome: outcomeOf(reply),
            sizeBytes: Number(size) || 0,
            begunMs,
          })
        }
      },
    // The innermost place: it sees each attempt, and a refusal before that becomes an exception.
    { step: 'deserialize', priority: 'low' },
  )
}
