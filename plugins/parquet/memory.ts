// Moves bytes between threads without copying them.
import { MessageChannel } from 'node:worker_threads'

/** What to transfer. Small buffers are copied instead, as they may be slices of Node's pool. */
export function memoryOf(views: readonly Uint8Array[]): ArrayBuffer[] {
  const buffers = new Set(views.map((view) => view.buffer))
  return [...buffers].filter(
    (buffer): buffer is ArrayBuffer =>
      buffer instanceof ArrayBuffer && buffer.byteLength > Buffer.poolSize,
  )
}

/**
 * The same bytes in memory that may be transferred. Small buffers are copied into one, and with
 * them each that the views do not fill, as the rest of it may be someone else's.
 */
export function movable(views: readonly Uint8Array[]): Uint8Array[] {
  const filledBytes = new Map<ArrayBufferLike, number>()
  for (const { buffer, length } of views)
    filledBytes.set(buffer, (filledBytes.get(buffer) ?? 0) + length)
  const isKept = ({ buffer }: Uint8Array): boolean =>
    buffer.byteLength > Buffer.poolSize && filledBytes.get(buffer) === buffer.byteLength
  const shared = new Uint8Array(
    views.reduce((sum, view) => sum + (isKept(view) ? 0 : view.length), 0),
  )
  let end = 0
  return views.map((view) => {
    if (isKept(view)) return view
    shared.set(view, end)
    end += view.length
    return shared.subarray(end - view.length, end)
  })
}

/** Frees their memory now. A thread that goes idle would not collect it before its next job. */
export function discard(views: readonly Uint8Array[]): void {
  const { port1, port2 } = new MessageChannel()
  port1.postMessage(undefined, memoryOf(views))
  port2.close()
}
