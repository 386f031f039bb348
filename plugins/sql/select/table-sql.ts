// The SQL for a table's rows: its data files in one schema, less what its delete files remove. No I/O.
import { IcebridgeError } from '../../../schemas/errors.ts'
import { groupBy } from '../../../schemas/group-by.ts'
import { DATA, EQUALITY_DELETES } from '../../../schemas/iceberg/manifest.ts'
import type { Field, FieldType, Schema } from '../../../schemas/iceberg/schema.ts'
import { quoteName, quoteText } from '../../../schemas/sql/quoting.ts'
import { engineType, fieldSql, type Holdings } from './projection.ts'
import { storedName } from './stored-columns.ts'

/** A data file or a delete file, as the table knows it. */
export interface TableFile extends Pick<Holdings, 'constants'> {
  readonly url: string
  readonly content: number
  readonly sizeBytes: number
  readonly rowCount: number
  readonly sequence: bigint
  /** Its spec and its values. Empty if the spec has no fields: such deletes apply everywhere. */
  readonly partition: string
  readonly equalityIds: readonly number[]
}

export interface LocalFile extends TableFile, Holdings {
  /** Where it is in the sandbox's folder. Only a name, if it has none of the wanted columns. */
  readonly path: string
  /** The same for files whose columns have the same ids and types. */
  readonly layout: string
}

export interface Reading {
  readonly files: readonly LocalFile[]
  /** The one to show comes last. A delete file's key may be a column that only an older one has. */
  readonly schemas: readonly Schema[]
  readonly isUsed: (field: Field) => boolean
}

/** The columns of a position delete file. */
export const DELETED_PATH_ID = 2147483546
export const DELETED_ROW_ID = 2147483545

/** The way from a column down to a field, in the newest schema that has it. */
export function pathTo(fieldId: number, schemas: readonly Schema[]): [Field, ...Field[]] {
  const within = (type: FieldType): Field[] => {
    if (typeof type === 'string' || type.type !== 'struct') return []
    for (const field of type.fields) {
      const rest = within(field.type)
      if (field.id === fieldId || rest.length > 0) return [field, ...rest]
    }
    return []
  }
  const [column, ...rest] = schemas.map(within).findLast((path) => path.length > 0) ?? []
  if (column) return [column, ...rest]
  const message = `A delete file's key is field ${fieldId}, which no schema of the table has.`
  throw new IcebridgeError('corrupt', message)
}

export function tableSql({ files, schemas, isUsed }: Reading): string {
  const { fields } = schemas.at(-1) as Schema
  const data = files.filter(({ content }) => content === DATA)
  if (data.length === 0) {
    const nulls = fields.map(({ name, type }) => `NULL::${engineType(type)} AS ${quoteName(name)}`)
    return `SELECT ${nulls.join(', ')} LIMIT 0`
  }
  const deletes = files.filter(({ content }) => content !== DATA)
  const keyIds = deletes.flatMap(({ equalityIds }) => equalityIds)
  const readIds = [...fields.filter(isUsed).map(({ id }) => id), ...keyIds]
  // An unused column keeps its place for the sake of hints, and DuckDB drops it unevaluated.
  const columns = fields.map((field) => {
    const { id, name, type } = field
    const unread = `error('A column was used without its name.')::${engineType(type)}`
    return `${isUsed(field) ? `r.${storedName(id)}` : unread} AS ${quoteName(name)}`
  })
  const rows = `SELECT ${columns.join(', ')} FROM ${scanSql(data, projector(readIds, schemas))} r`
  if (deletes.length === 0) return rows
  const kinds = groupBy(deletes, ({ content, equalityIds, partition }) =>
    content === EQUALITY_DELETES ? `${equalityIds} ${partition === ''}` : '',
  )
  const removals = [...kinds].map(([kind, group]) =>
    kind === '' ? positionRemoval(group) : equalityRemoval(group, schemas),
  )
  return `${rows} JOIN ${factsSql(data)} f USING (filename) ${removals.join(' ')}`
}

type Projector = (file: LocalFile) => string[]

function projector(fieldIds: readonly number[], schemas: readonly Schema[]): Projector {
  const paths = [...new Set(fieldIds)].map((id) => ({ id, path: pathTo(id, schemas) }))
  return (file) => paths.map(({ id, path }) => `${fieldSql(path, file)} AS ${storedName(id)}`)
}

/** Files with the same columns in the same types are read together. */
function scanSql(files: readonly LocalFile[], project: Projector): string {
  const alike = groupBy(files, (file) => {
    const needsConstants = [...(file.constants?.keys() ?? [])].some(
      (id) => !file.fieldIds.includes(id),
    )
    return needsConstants ? `${file.layout} ${project(file)}` : file.layout
  })
  const scans = [...alike.values()].map((group) => {
    const first = group[0] as LocalFile
    const columns = ['filename', 'file_row_number', ...project(first)]
    const paths = group.map(({ path }) => quoteText(path))
    const source =
      first.fieldIds.length > 0
        ? `read_parquet([${paths.join(', ')}], hive_partitioning = false)`
        : `${factsSql(group)} counted, range(counted.row_count) numbers(file_row_number)`
    return `SELECT ${columns.join(', ')} FROM ${source}`
  })
  return `(${scans.join(' UNION ALL ')})`
}

function factsSql(files: readonly LocalFile[]): string {
  const rows = files.map(
    ({ path, url, partition, sequence, rowCount }) =>
      `(${[path, url, partition].map(quoteText).join(', ')}, ${sequence}, ${rowCount})`,
  )
  return `(FROM (VALUES ${rows.join(', ')}) v(filename, url, part, sequence, row_count))`
}

function positionRemoval(files: readonly LocalFile[]): string {
  const [url, row] = [DELETED_PATH_ID, DELETED_ROW_ID].map(storedName)
  const scan = scanSql(files, () => [`${url}`, `${row}`])
  return `ANTI JOIN (SELECT ${url}, ${row}, sequence FROM ${scan} JOIN ${factsSql(files)} USING (filename)) p
    ON p.${url} = f.url AND p.${row} = r.file_row_number AND p.sequence >= f.sequence`
}

/** For files with the same key, which are all partitioned or all not. */
function equalityRemoval(files: readonly LocalFile[], schemas: readonly Schema[]): string {
  const { equalityIds, partition } = files[0] as LocalFile
  const keys = equalityIds.map(storedName)
  const scan = scanSql(files, projector(equalityIds, schemas))
  const matches = keys.map((key) => `d.${key} IS NOT DISTINCT FROM r.${key}`)
  if (partition !== '') matches.push('d.part = f.part')
  return `ANTI JOIN (SELECT ${keys.join(', ')}, part, max(sequence) AS sequence
      FROM ${scan} JOIN ${factsSql(files)} USING (filename) GROUP BY ALL) d
    ON ${matches.join(' AND ')} AND d.sequence > f.sequence`
}
