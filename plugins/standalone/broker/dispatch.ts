// Finds the handler of a request, and answers ApiVersions from the handlers that there are.
import type { Logger } from 'pino'
import { IcebridgeError } from '../../../schemas/errors.ts'
import { ApiVersions, decodeRequestHeader, Produce } from '../../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import type { Dispatch } from './channel.ts'
import { type Gatekeeper, type Handler, handler } from './handler.ts'

const PREFIX_BYTES = 4
const SOFTWARE_NAME = /^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$/i

/** Clients choose their transaction protocol by the first of these. */
const FEATURES = Object.entries({ 'transaction.version': 2, 'group.version': 1 })

function apiVersions(handlers: ReadonlyMap<number, Handler>): Handler {
  return handler(ApiVersions, { min: 0, max: 4 }, async ({ header, body }) => {
    const names = [body.clientSoftwareName, body.clientSoftwareVersion]
    if (header.apiVersion >= 3 && !names.every((name) => SOFTWARE_NAME.test(name))) {
      return { errorCode: ErrorCode.INVALID_REQUEST }
    }
    const apiKeys = [...handlers].map(([apiKey, { versions }]) => ({
      apiKey,
      // librdkafka compresses only if Produce 0 is offered, though it never sends it.
      minVersion: apiKey === Produce.key ? 0 : versions.min,
      maxVersion: versions.max,
    }))
    // Before version 4, a client fails on a feature whose least version is 0.
    const supported = header.apiVersion >= 4 ? FEATURES : []
    return {
      apiKeys: apiKeys.sort((one, other) => one.apiKey - other.apiKey),
      supportedFeatures: supported.map(([name, level]) => ({ name, maxVersion: level })),
      finalizedFeaturesEpoch: 1n,
      finalizedFeatures: FEATURES.map(([name, level]) => ({
        name,
        minVersionLevel: level,
        maxVersionLevel: level,
      })),
    }
  })
}

export function dispatcher(
  handlers: readonly Handler[],
  gatekeeper: Gatekeeper,
  log: Logger,
): Dispatch {
  const byKey = new Map<number, Handler>()
  for (const one of [...handlers, apiVersions(byKey)]) {
    if (byKey.has(one.api.key)) throw new Error(`${one.api.name} has two handlers.`)
    byKey.set(one.api.key, one)
  }

  return async (frame, client) => {
    if (client.onBareToken) return client.onBareToken(frame)
    const { apiKey, apiVersion } = decodeRequestHeader(frame)
    const found = byKey.get(apiKey)
    if (found === undefined || apiVersion < found.versions.min || apiVersion > found.versions.max) {
      const problem = `Version ${apiVersion} of API key ${apiKey} is not supported`
      throw new IcebridgeError('invalid', `${problem} without Kafka: ApiVersions lists what is.`)
    }
    if (!gatekeeper.admits(client, apiKey)) {
      throw new IcebridgeError('invalid', `${found.api.name} came without a valid SASL login.`)
    }
    try {
      return Buffer.concat(await found.handle(frame, client, gatekeeper)).subarray(PREFIX_BYTES)
    } catch (error) {
      const isBug = !(error instanceof IcebridgeError) && !client.signal.aborted
      if (isBug) log.error({ err: error }, `${found.api.name} failed`)
      throw error
    }
  }
}
