// Decodes and encodes Kafka requests and responses, and exports every API with its message types.
//
// Decoders take a frame without its size prefix, as `FrameSplitter` yields it, and their Buffers
// are views of that frame. Encoders return chunks that begin with the size prefix, ready for a
// socket. A field that a version lacks decodes as its default and is left out when encoding.

import { IcebridgeError } from '../errors.ts'
import type { Api, Draft, Tagged } from './api.ts'
import { ErrorCode } from './error-codes.ts'
import { ApiVersions } from './generated/index.ts'
import { readTags, structCodec, writeTags } from './struct-codec.ts'
import { primitiveCodec, type ValueCodec } from './value-codecs.ts'
import { WireReader } from './wire-reader.ts'
import { sizeOfChunks, WireWriter } from './wire-writer.ts'

export * from './api.ts'
export * from './generated/index.ts'
export { sizeOfChunks }

export interface RequestHeader extends Tagged {
  apiKey: number
  apiVersion: number
  correlationId: number
  clientId: string | null
}

export interface ResponseHeader extends Tagged {
  correlationId: number
}

/**
 * List elements in one message. Serving one can take some KiB, as a fetch's partition does.
 * Responses get more, since Metadata may list a whole cluster.
 */
const MAX_REQUEST_ELEMENTS = 250_000
const MAX_RESPONSE_ELEMENTS = 16_000_000

// The client id keeps its old form in flexible versions, so that any broker can read it.
const CLIENT_ID = primitiveCodec('string', { name: 'clientId', flexible: false, nullable: true })
const compiled = new WeakMap<Api, { request: ValueCodec; response: ValueCodec }[]>()

/** Reads the part of the header that all requests share, so the API and version may be unknown. */
export function decodeRequestHeader(frame: Buffer): RequestHeader {
  return readRequestHeader(new WireReader(frame, 0))
}

export function decodeRequest<Request>(
  api: Api<Request, unknown>,
  frame: Buffer,
): { header: RequestHeader; body: Request } {
  const reader = new WireReader(frame, MAX_REQUEST_ELEMENTS)
  const header = readRequestHeader(reader)
  if (header.apiKey !== api.key) {
    throw new IcebridgeError(
      'invalid',
      `A request with API key ${header.apiKey} is no ${api.name}.`,
    )
  }
  const codec = codecsOf(api, header.apiVersion).request
  if (header.apiVersion >= api.flexibleFrom) readTags(reader, [], header)
  return { header, body: codec.read(reader) as Request }
}

export function encodeRequest<Request>(
  api: Api<Request, unknown>,
  header: Omit<RequestHeader, 'apiKey'>,
  body: NoInfer<Draft<Request>>,
): Buffer[] {
  const codec = codecsOf(api, header.apiVersion).request
  return framed((writer) => {
    writer.int16(api.key)
    writer.int16(header.apiVersion)
    writer.int32(header.correlationId)
    CLIENT_ID.write(writer, header.clientId)
    if (header.apiVersion >= api.flexibleFrom) {
      writeTags(writer, [], { unknownTags: header.unknownTags })
    }
    codec.write(writer, body)
  })
}

export function decodeResponse<Response>(
  api: Api<unknown, Response>,
  version: number,
  frame: Buffer,
): { header: ResponseHeader; body: Response } {
  const reader = new WireReader(frame, MAX_RESPONSE_ELEMENTS)
  const header: ResponseHeader = { correlationId: reader.int32() }
  if (hasResponseHeaderTags(api, version)) readTags(reader, [], header)
  // A broker that does not know this version of ApiVersions says so in version 0.
  const isRefusal =
    api.key === ApiVersions.key &&
    new WireReader(frame.subarray(reader.position), 0).int16() === ErrorCode.UNSUPPORTED_VERSION
  const codec = codecsOf(api, isRefusal ? 0 : version).response
  return { header, body: codec.read(reader) as Response }
}

/** A request's own header serves as `header`. */
export function encodeResponse<Response>(
  api: Api<unknown, Response>,
  header: Pick<RequestHeader, 'apiVersion' | 'correlationId'>,
  body: NoInfer<Draft<Response>>,
): Buffer[] {
  const codec = codecsOf(api, header.apiVersion).response
  return framed((writer) => {
    writer.int32(header.correlationId)
    if (hasResponseHeaderTags(api, header.apiVersion)) writer.unsignedVarint(0)
    codec.write(writer, body)
  })
}

/** The response that a peer would decode from `draft`, with every default filled in. */
export function completeResponse<Response>(
  api: Api<unknown, Response>,
  version: number,
  draft: NoInfer<Draft<Response>>,
): Response {
  const codec = codecsOf(api, version).response
  const writer = new WireWriter()
  codec.write(writer, draft)
  return codec.read(
    new WireReader(Buffer.concat(writer.finish()), MAX_RESPONSE_ELEMENTS),
  ) as Response
}

function readRequestHeader(reader: WireReader): RequestHeader {
  return {
    apiKey: reader.int16(),
    apiVersion: reader.int16(),
    correlationId: reader.int32(),
    clientId: CLIENT_ID.read(reader) as string | null,
  }
}

/** A client reads ApiVersions before it knows the broker, so that header never changes. */
function hasResponseHeaderTags(api: Api, version: number): boolean {
  return version >= api.flexibleFrom && api.key !== ApiVersions.key
}

function framed(write: (writer: WireWriter) => void): Buffer[] {
  const writer = new WireWriter()
  const firstSlab = writer.slab
  const sizeAt = writer.reserve(4)
  write(writer)
  const chunks = writer.finish()
  firstSlab.writeInt32BE(sizeOfChunks(chunks) - 4, sizeAt)
  return chunks
}

function codecsOf(api: Api, version: number): { request: ValueCodec; response: ValueCodec } {
  if (version < api.minVersion || version > api.maxVersion) {
    const known = `${api.minVersion} to ${api.maxVersion}`
    throw new IcebridgeError(
      'invalid',
      `${api.name} version ${version} is not supported: use ${known}.`,
    )
  }
  let byVersion = compiled.get(api)
  if (byVersion === undefined) {
    byVersion = []
    compiled.set(api, byVersion)
  }
  const flexible = version >= api.flexibleFrom
  byVersion[version] ??= {
    request: structCodec(api.request, version, flexible),
    response: structCodec(api.response, version, flexible),
  }
  return byVersion[version]
}
