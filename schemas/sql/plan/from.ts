// Reads a continuous query's FROM: a stream, perhaps in windows, and the changelogs that it joins.
import { mistakeAt } from '../mistake.ts'
import type { Relation } from '../relation.ts'
import { isName, isSymbol, isWord, type Token } from '../tokens.ts'
import { parseWindow } from '../windows.ts'
import type { Window } from './plan.ts'
import { afterBrackets, isSameName, type Run, splitAt, topLevel } from './runs.ts'

const JOINS_MAX = 8

export type FindRelation = (name: string) => Promise<Relation | undefined>

export interface Source {
  readonly relation: Relation
  readonly alias: string
  readonly place: Token
}

export interface Join extends Source {
  readonly isLeft: boolean
  /** One of the two is empty. */
  readonly on: Run
  readonly using: Run
}

export interface From {
  readonly stream: Source
  readonly window: Window | undefined
  readonly joins: readonly Join[]
}

const JOIN_WORDS = 'join inner left right full outer cross natural asof semi anti positional'.split(
  ' ',
)
const JOIN_HINT = 'Write [LEFT] JOIN changelog ON its primary key = …, or USING (its primary key).'

function startsJoin(run: Run, index: number): boolean {
  const isFunction = isWord(run[index], 'left', 'right') && isSymbol(run[index + 1], '(')
  return isSymbol(run[index], ',') || (isWord(run[index], ...JOIN_WORDS) && !isFunction)
}

async function readSource(
  place: Token | undefined,
  rest: Run,
  find: FindRelation,
): Promise<[Source, Run]> {
  if (!place || !isName(place)) {
    const hint = 'A continuous query has no subqueries: give that part a CREATE STREAM of its own.'
    throw mistakeAt(place, 'The name of a stream or a changelog should be here.', hint)
  }
  const relation = await find(place.value)
  if (!relation) {
    const hint = 'SHOW RELATIONS lists them. CREATE STREAM or CREATE CHANGELOG declares a topic.'
    throw mistakeAt(place, `There is no stream or changelog named ${place.value}.`, hint)
  }
  const at = isWord(rest[0], 'as') ? 1 : 0
  const hasAlias = isName(rest[at]) && !isWord(rest[at], 'on', 'using', ...JOIN_WORDS)
  const alias = (hasAlias ? rest[at] : place)?.value ?? ''
  return [{ relation, alias, place }, hasAlias ? rest.slice(at + 1) : rest]
}

async function readJoin(run: Run, find: FindRelation): Promise<[Join, Run]> {
  const isLeft = isWord(run[0], 'left')
  const at = isLeft ? (isWord(run[1], 'outer') ? 2 : 1) : Number(isWord(run[0], 'inner'))
  if (!isWord(run[at], 'join')) {
    throw mistakeAt(run[at] ?? run[0], 'Only JOIN or LEFT JOIN can follow here.', JOIN_HINT)
  }
  const [source, rest] = await readSource(run[at + 1] ?? run[at], run.slice(at + 2), find)
  const { name, kind } = source.relation
  if (kind !== 'changelog') {
    const message = `${name} is a ${kind}, and a stream can only be joined with a changelog.`
    throw mistakeAt(
      source.place,
      message,
      'Declare its topic with CREATE CHANGELOG, and join that.',
    )
  }
  if (isWord(rest[0], 'using') && isSymbol(rest[1], '(')) {
    const end = afterBrackets(rest, 1)
    const names = splitAt(rest.slice(2, end - 1), ',')
    if (names.every((part) => part.length === 1 && isName(part[0]))) {
      return [{ ...source, isLeft, on: [], using: names.flat() }, rest.slice(end)]
    }
  }
  const end = topLevel(rest).find((index) => startsJoin(rest, index)) ?? rest.length
  if (!isWord(rest[0], 'on') || end < 2) {
    throw mistakeAt(rest[0] ?? source.place, 'This join needs a condition.', JOIN_HINT)
  }
  return [{ ...source, isLeft, on: rest.slice(1, end), using: [] }, rest.slice(end)]
}

export async function readFrom(run: Run, find: FindRelation): Promise<From> {
  const windowed = parseWindow(run, 0)
  const window = windowed && { sizeMs: windowed.sizeMs, advanceMs: windowed.advanceMs }
  const name = windowed?.relation ?? run[0]
  const [stream, afterStream] = await readSource(name, run.slice(windowed?.end ?? 1), find)
  if (stream.relation.kind === 'changelog') {
    const message = `${stream.relation.name} is a changelog, and a continuous query starts from a stream.`
    throw mistakeAt(name, message, 'To read its changes, declare its topic with CREATE STREAM too.')
  }
  const joins: Join[] = []
  for (let rest = afterStream; rest.length > 0; ) {
    const [join, after] = await readJoin(rest, find)
    if ([stream, ...joins].some(({ alias }) => isSameName(alias, join.alias))) {
      throw mistakeAt(
        join.place,
        `The name ${join.alias} is used twice.`,
        'Give each its own alias.',
      )
    }
    if (joins.push(join) > JOINS_MAX) {
      const hint = 'Join the others in a second query, which reads this one.'
      throw mistakeAt(join.place, `A query can have at most ${JOINS_MAX} joins.`, hint)
    }
    rest = after
  }
  return { stream, window, joins }
}
