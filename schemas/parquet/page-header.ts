// The header of a version 1 data page or a dictionary page, in which the whole body is compressed.
import { i32, opaque, struct } from './thrift.ts'

interface PageHeader {
  readonly type: number
  readonly uncompressedBytes: number
  readonly sizeBytes: number
  readonly data?: Uint8Array
  readonly dictionary?: Uint8Array
}

export const pageHeader = struct<PageHeader>({
  type: [1, i32],
  uncompressedBytes: [2, i32],
  sizeBytes: [3, i32],
  data: [5, opaque],
  dictionary: [7, opaque],
})
