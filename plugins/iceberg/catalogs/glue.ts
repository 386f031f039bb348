// AWS Glue behind the Catalog seam: we write the metadata files, and Glue points to the current one.
import { randomUUID } from 'node:crypto'
import {
  CreateDatabaseCommand,
  CreateTableCommand,
  GetTableCommand,
  GlueClient,
  GlueServiceException,
  type Table,
  UpdateTableCommand,
} from '@aws-sdk/client-glue'
import type { Lease } from '../../../runtime/plugin.ts'
import { IcebridgeError, messageOf } from '../../../schemas/errors.ts'
import { type NewTable, newMetadata } from '../../../schemas/iceberg/metadata.ts'
import { unmetRequirement } from '../../../schemas/iceberg/requirements.ts'
import { applyUpdates, succeed } from '../../../schemas/iceberg/updates.ts'
import type { TableFiles } from '../files.ts'
import {
  type Catalog,
  type Commit,
  type CommitOutcome,
  type LoadedTable,
  qualified,
  type TableName,
} from '../service.ts'
import type { Fence } from './fence.ts'
import { glueName, pointerOf, tableInput } from './glue-table.ts'
import { MetadataFiles } from './metadata-files.ts'

const NOT_FOUND = 'EntityNotFoundException'
const EXISTS = 'AlreadyExistsException'
/** Errors of the 4xx class after which a change may still take effect. */
const INCONCLUSIVE = ['OperationTimeoutException', 'RequestTimeout', 'InternalServiceException']

export interface GlueOptions {
  readonly catalogId: string | undefined
  readonly endpoint: string | undefined
  readonly region: string | undefined
  readonly timeoutMs: number
}

export class GlueCatalog implements Catalog {
  readonly #client: GlueClient
  readonly #files: MetadataFiles
  readonly #fence: Fence
  readonly #timeoutMs: number
  readonly #account: { readonly CatalogId: string | undefined }

  constructor(files: TableFiles, fence: Fence, options: GlueOptions) {
    // The SDK's own retry would report a commit that was applied as a conflict with itself.
    const { endpoint, region } = options
    this.#client = new GlueClient({ endpoint, region, maxAttempts: 1 })
    this.#files = new MetadataFiles(files)
    this.#fence = fence
    this.#timeoutMs = options.timeoutMs
    this.#account = { CatalogId: options.catalogId }
  }

  load(name: TableName): Promise<LoadedTable | undefined> {
    return this.#files.current(name, async () => {
      const entry = await this.#entry(name)
      return entry && pointerOf(entry)
    })
  }

  async create(name: TableName, table: NewTable): Promise<LoadedTable> {
    const { DatabaseName, Name } = glueName(name)
    const created = await this.#files.write(newMetadata(table, randomUUID(), Date.now()))
    const input = { ...this.#account, DatabaseName, TableInput: tableInput(Name, created) }
    try {
      await this.#client.send(new CreateTableCommand(input), this.#limit()).catch(async (error) => {
        if (!isNamed(error, NOT_FOUND)) throw error
        await this.#createDatabase(DatabaseName)
        await this.#client.send(new CreateTableCommand(input), this.#limit())
      })
      return created
    } catch (error) {
      if (await this.#wasApplied(name, created, error)) return created
      if (!isNamed(error, EXISTS)) throw failure(`create ${qualified(name)}`, error)
      throw new IcebridgeError('conflict', `The table ${qualified(name)} already exists.`)
    }
  }

  async commit(name: TableName, commit: Commit, lease?: Lease): Promise<CommitOutcome> {
    const entry = await this.#entry(name)
    if (entry?.VersionId === undefined) {
      throw new IcebridgeError('missing', `Glue has no version of the table ${qualified(name)}.`)
    }
    const base = await this.#files.read(pointerOf(entry))
    const reason = unmetRequirement(base.metadata, commit.requirements)
    if (reason !== undefined) return { outcome: 'refused', reason }
    if (commit.updates.length === 0) return { outcome: 'applied', table: base }
    const metadata = succeed(base, applyUpdates(base.metadata, commit.updates, Date.now()))
    const table = await this.#files.write(metadata, base)
    await this.#fence(lease).catch(async (error) => {
      await this.#files.discard([table.metadataLocation])
      throw error
    })

    const { DatabaseName, Name } = glueName(name)
    const update = new UpdateTableCommand({
      ...this.#account,
      DatabaseName,
      TableInput: tableInput(Name, table, entry),
      VersionId: entry.VersionId,
      // Otherwise Glue keeps every version, until the account's quota stops all commits.
      SkipArchive: true,
    })
    try {
      await this.#client.send(update, this.#limit())
    } catch (error) {
      const applied = await this.#wasApplied(name, table, error)
      if (!applied) {
        const { message } = failure(`update ${qualified(name)}`, error)
        return { outcome: applied === false ? 'refused' : 'unknown', reason: message }
      }
    }
    return { outcome: 'applied', table }
  }

  close(): void {
    this.#client.destroy()
  }

  /**
   * Judges a failed request by what Glue holds now, since even a refusal may answer a proxy's second
   * copy. Deletes the file if it can never become current, and returns nothing if it still may.
   */
  async #wasApplied(
    name: TableName,
    ours: LoadedTable,
    error: unknown,
  ): Promise<boolean | undefined> {
    const latest = await this.load(name).catch(() => null)
    if (latest === null) return undefined
    const earlier = latest?.metadata['metadata-log'].map((entry) => entry['metadata-file']) ?? []
    if ([latest?.metadataLocation, ...earlier].includes(ours.metadataLocation)) return true
    if (!isRejection(error)) return undefined
    await this.#files.discard([ours.metadataLocation])
    return false
  }

  async #entry(name: TableName): Promise<Table | undefined> {
    const get = new GetTableCommand({ ...this.#account, ...glueName(name) })
    try {
      return (await this.#client.send(get, this.#limit())).Table
    } catch (error) {
      if (isNamed(error, NOT_FOUND)) return undefined
      throw failure(`load ${qualified(name)}`, error)
    }
  }

  async #createDatabase(Name: string): Promise<void> {
    const create = new CreateDatabaseCommand({ ...this.#account, DatabaseInput: { Name } })
    await this.#client.send(create, this.#limit()).catch((error) => {
      if (!isNamed(error, EXISTS)) throw error
    })
  }

  #limit(): { abortSignal: AbortSignal } {
    return { abortSignal: AbortSignal.timeout(this.#timeoutMs) }
  }
}

function isNamed(error: unknown, name: string): boolean {
  return error instanceof Error && error.name === name
}

function isRejection(error: unknown): boolean {
  if (!(error instanceof GlueServiceException) || INCONCLUSIVE.includes(error.name)) return false
  const status = error.$metadata.httpStatusCode ?? 0
  return status >= 400 && status < 500 && status !== 408
}

function failure(action: string, cause: unknown): IcebridgeError {
  const kind = cause instanceof GlueServiceException ? `${cause.name}: ` : ''
  const why = isNamed(cause, 'AbortError') ? 'no answer in time' : messageOf(cause)
  // AWS explains a bad signature by quoting the request, session token and all.
  const [firstLine] = why.split('\n')
  return new IcebridgeError('unavailable', `Glue did not ${action}: ${kind}${firstLine}`, { cause })
}
