// Gathers a schema and everything that it refers to into one self-contained writer schema.
import { IcebridgeError, isKind } from '../../schemas/errors.ts'
import type { SchemaId } from '../../schemas/values/framing.ts'
import {
  type Answer,
  MAX_SCHEMA_BYTES,
  NOT_FOUND_CODES,
  type RegistryClient,
} from './registry-client.ts'
import type { Resolution } from './service.ts'

export const MAX_REFERENCES = 500

interface Reference {
  readonly name: string
  readonly subject: string
  readonly version: number
}

interface Registered {
  readonly type: string
  readonly text: string
  readonly references: readonly Reference[]
}

type Lookup = Exclude<Resolution, { kind: 'no-registry' }>

export async function resolveSchema(client: RegistryClient, schemaId: SchemaId): Promise<Lookup> {
  return complete(client, `Schema ${schemaId}`, await askFor(client, schemaId))
}

export async function resolveSubject(
  client: RegistryClient,
  subject: string,
  version: number | undefined,
): Promise<Lookup> {
  const path = pathOf(subject, version ?? 'latest')
  const name = version ? `Version ${version} of the subject ${subject}` : `The subject ${subject}`
  return complete(client, name, await client.get(path, parseRegistered))
}

async function complete(
  client: RegistryClient,
  name: string,
  answer: Answer<Registered>,
): Promise<Lookup> {
  try {
    const root = required(answer, 'it')
    const references = await gather(client, root)
    return { kind: 'found', schema: { type: root.type, text: root.text, references } }
  } catch (error) {
    if (!isKind(error, 'missing')) throw error
    return { kind: 'unknown', reason: `${name} cannot be used: ${error.message}.` }
  }
}

async function askFor(client: RegistryClient, schemaId: SchemaId): Promise<Answer<Registered>> {
  if (typeof schemaId === 'number') {
    if (schemaId < 0) return { kind: 'absent' }
    return client.get(`/schemas/ids/${schemaId}`, parseRegistered)
  }
  // A registry from before GUIDs has no such route. It is told from a wrong address by one it has.
  const path = `/schemas/guids/${encodeURIComponent(schemaId)}`
  const answer = await client.get(path, parseRegistered, [...NOT_FOUND_CODES, 404])
  if (answer.kind === 'absent') await client.get('/schemas/types', (types) => types, [])
  return answer
}

async function gather(
  client: RegistryClient,
  root: Registered,
): Promise<{ name: string; text: string }[]> {
  const gathered: { name: string; text: string }[] = []
  const seen = new Set<string>()
  let sizeBytes = sizeOf(root)
  const visit = async ({ references }: Registered): Promise<void> => {
    for (const { name, subject, version } of references) {
      const key = JSON.stringify([name, subject, version])
      if (seen.has(key)) continue
      seen.add(key)
      if (seen.size > MAX_REFERENCES) throw unusable(`it has over ${MAX_REFERENCES} references`)
      // A version that was soft-deleted still serves the schemas that refer to it.
      const path = `${pathOf(subject, version)}?deleted=true`
      const answer = await client.get(path, parseRegistered)
      const schema = required(answer, `its reference ${subject} version ${version}`)
      sizeBytes += sizeOf(schema)
      if (sizeBytes > MAX_SCHEMA_BYTES) throw tooLarge()
      await visit(schema)
      gathered.push({ name, text: schema.text })
    }
  }
  await visit(root)
  return gathered
}

function sizeOf({ text, references }: Registered): number {
  return Buffer.byteLength(text) + Buffer.byteLength(JSON.stringify(references))
}

/** Half a surrogate pair, which a URL cannot carry, becomes U+FFFD. */
function pathOf(subject: string, version: number | 'latest'): string {
  return `/subjects/${encodeURIComponent(Buffer.from(subject).toString())}/versions/${version}`
}

function required(answer: Answer<Registered>, what: string): Registered {
  if (answer.kind === 'found') return answer.value
  throw answer.kind === 'absent' ? unusable(`the registry does not have ${what}`) : tooLarge()
}

function tooLarge(): IcebridgeError {
  return unusable(`with its references it is over ${MAX_SCHEMA_BYTES} bytes`)
}

function unusable(why: string): IcebridgeError {
  return new IcebridgeError('missing', why)
}

function parseRegistered(json: unknown): Registered {
  const body = (json ?? {}) as Record<string, unknown>
  const type = body.schemaType ?? 'AVRO'
  const references = body.references ?? []
  if (typeof body.schema === 'string' && typeof type === 'string') {
    if (Array.isArray(references) && references.every(isReference)) {
      return { type, text: body.schema, references }
    }
  }
  throw new Error('the answer is not a schema')
}

function isReference(json: Partial<Record<keyof Reference, unknown>> | null): json is Reference {
  const isNamed = typeof json?.name === 'string' && typeof json.subject === 'string'
  return isNamed && Number.isInteger(json.version)
}
